"""Runs on disk: Parquet commits, checkpoints and SQL views. Private."""
