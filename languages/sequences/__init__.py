"""Classifiers of time series, with a label for each sequence or for each frame."""
