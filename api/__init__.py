"""Learn small, readable programs from examples that carry answers but no programs.

The names below are the whole public interface. Every submodule is private.
"""

from progsmith._data import check, generate
from progsmith._demo import demo
from progsmith._learning import learn, resume
from progsmith._reading import connect, load, runs, sql
from progsmith._run import Run
from progsmith.common.errors import InputError, ProgsmithError

__all__ = [
    "InputError",
    "ProgsmithError",
    "Run",
    "check",
    "connect",
    "demo",
    "generate",
    "learn",
    "load",
    "resume",
    "runs",
    "sql",
]
