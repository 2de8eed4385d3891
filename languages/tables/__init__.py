"""Questions about any table."""
