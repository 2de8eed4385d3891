"""Searches for a circuit inside a grammar."""
