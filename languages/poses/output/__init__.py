"""Predictions as frames, bouts and totals."""
