"""The local page of `progsmith open`, and the files that a review writes."""
