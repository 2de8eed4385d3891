"""Learn a program for each question, from its answers."""
