"""Build programs from the leaves up, running each part, under a learned score."""
