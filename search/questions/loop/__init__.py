"""What the rounds of the question loop read, and what they carry from one to the next."""
