"""Classifiers of labelled arrays and archive files."""
