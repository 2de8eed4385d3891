"""Write a classifier as one file that needs only NumPy: its runtime, and its model as data."""

import pprint
import re
from collections.abc import Iterable, Mapping
from importlib import resources
from typing import Any

EXPORT_FORMAT = 1

_PACKAGE_IMPORT = re.compile(r"^from progsmith\S* import (\([^)]*\)|.*)\n", re.MULTILINE)


def exported(
    kind: str, listing: Iterable[str], modules: Iterable[str], model: Mapping[str, Any], entry: str
) -> str:
    """`modules` are copied in turn, so each may import only those before it. `entry` comes last."""
    heading = [f"A {kind} classifier learned by progsmith. It needs only NumPy: call predict.", ""]
    data = pprint.pformat(model, width=92, compact=True, sort_dicts=False)
    parts = [
        "".join(f"# {line}".rstrip() + "\n" for line in [*heading, *listing]),
        *map(_source, modules),
        f"FORMAT_VERSION = {EXPORT_FORMAT}\nMODEL = {data}\n",
        entry,
    ]
    return "\n\n".join(parts)


def _source(module: str) -> str:
    package, _, name = f"progsmith.{module}".rpartition(".")
    return _PACKAGE_IMPORT.sub("", (resources.files(package) / f"{name}.py").read_text("utf-8"))
