"""A finished view as people read it: its lines, their words, and the vectors that reach them."""
