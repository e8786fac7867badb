"""Exact views of a system's behaviour. `build.build_view` is the way in."""
