"""Scores in and out: the scores document, and one module for each export."""
