"""Prefect tasks: the retryable steps of each flow. Private."""
