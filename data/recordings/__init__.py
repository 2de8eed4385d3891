"""Tracks and labels of recordings, in the formats of the tools that make them."""
