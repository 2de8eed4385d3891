"""Learn a formula for a column of a table, in a user's differentiable language."""
