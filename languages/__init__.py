"""Modules, programs and the built-in languages. Private."""
