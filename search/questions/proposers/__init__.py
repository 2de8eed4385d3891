"""The ways of finding programs from which a question's graph starts."""
