"""The sections that a question run adds to the report."""
