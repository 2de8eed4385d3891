"""The one route from a question to its answer, and the confidence in that answer."""
