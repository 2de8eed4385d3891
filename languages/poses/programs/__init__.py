"""A learned classifier: how it runs on a recording, how it is exported, and what it says."""
