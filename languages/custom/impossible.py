from progsmith.languages.custom.checks import impossible_answers

__all__ = ["impossible_answers"]
