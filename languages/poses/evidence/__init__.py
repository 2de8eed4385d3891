"""What held-out frames show: the scores, and the rules that turn probabilities into bouts."""
