"""The modules of questions about tables."""
