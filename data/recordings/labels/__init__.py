"""The formats of labels, and which recording and which animal each is of."""
