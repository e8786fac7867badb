"""Editing scores: the edits themselves, their effect, and merging in newly learned rules."""
