"""Plain, slow twins of the fast paths, and made-up data, for the tests and the benchmarks."""
