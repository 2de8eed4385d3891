"""Grammars whose rules have differentiable meanings, and graphs of their derivations."""
