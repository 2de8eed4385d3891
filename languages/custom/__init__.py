"""Question languages that users declare in Python."""
