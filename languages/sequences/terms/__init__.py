"""Terms: numbers that are measured on a series or about a frame, and the screening of them."""
