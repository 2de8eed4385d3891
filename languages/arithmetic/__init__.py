"""Arithmetic word problems, declared as any user would declare a language."""
