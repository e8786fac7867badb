"""The diabetes example. Its system, in `diabetes`, can be imported without Django."""
