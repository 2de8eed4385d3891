"""The ways of searching for a question's program, behind one interface."""
