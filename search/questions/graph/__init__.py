"""The graph of programs joined by mutations, and the published search over it."""
