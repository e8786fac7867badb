"""Finding the counts, hidden scores and point cards in a behaviour."""
