"""Behaviour from pose tracks and sensor tables."""
