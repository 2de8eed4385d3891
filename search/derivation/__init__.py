"""Derivation-graph search (dPads) and its comparisons, for any differentiable grammar."""
