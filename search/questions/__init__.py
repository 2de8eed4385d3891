"""Graph search for question programs, and the priors that guide it."""
