"""Find a circuit in a grammar, or prove that there is none."""
