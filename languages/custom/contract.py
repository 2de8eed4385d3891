from progsmith.languages.custom.checks import broken_clauses

__all__ = ["broken_clauses"]
