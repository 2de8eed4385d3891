"""Make modules of the Python functions and torch classes that a language declares."""
