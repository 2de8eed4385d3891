from progsmith.languages.custom.checks import try_modules

__all__ = ["try_modules"]
