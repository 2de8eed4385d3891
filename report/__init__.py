"""A run's history as one HTML file, with no scripts and nothing to fetch."""
