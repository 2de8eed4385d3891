"""Prefect flows, and the server that they report to. Private."""
