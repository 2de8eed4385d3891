"""Errors, settings, seeds and file reading, for every layer. Private."""
