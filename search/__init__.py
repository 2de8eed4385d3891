"""The searches: plain state and steps, with no I/O. Private."""
