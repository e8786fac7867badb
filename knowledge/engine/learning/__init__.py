"""The two learners of diagnostic scores, and their evaluation."""
