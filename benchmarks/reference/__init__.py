"""Plain, slow twins of the fast paths. Tests and benchmarks hold the fast ones against them."""
