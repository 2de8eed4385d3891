"""Learn a program for each question from its answers, and answer new questions."""
