"""The bounded searches for the `smallest` and the `readable` view."""
