"""Prefect flows, for `prefect deploy`, a work pool or your own flows.

They are `learn_questions`, `learn_derivation`, `learn_behaviours`, `learn_circuits`, `resume` and
`review`.
"""

import functools
from typing import Any

from progsmith import _forms


@functools.cache
def __getattr__(name: str) -> Any:
    """The jobs say which flows there are, so each is made when it is first asked for."""
    functions = {} if name.startswith("_") else _forms.offered()
    if name not in functions:
        raise AttributeError(f"module '{__name__}' has no flow '{name}'")
    from progsmith.flows.run import as_flow

    functions[name].__module__ = __name__  # Prefect finds a flow again by its module and name.
    return as_flow(functions[name], name.replace("_", " "))
