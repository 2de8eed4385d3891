"""Formulas for a column of a table, made of the differentiable rules that a user declares."""
