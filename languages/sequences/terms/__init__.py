"""Terms: numbers that are measured on a whole series, and the screening that chooses them."""
