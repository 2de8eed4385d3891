"""Load the languages that users declare, from a file that they name or from an entry point.

A run records where its language came from, but only to tell the user what to name. No file is
ever run on a store's word.
"""

import sys
import types
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.files import read_text
from progsmith.languages.declared import FILE_MODULES, Declared
from progsmith.languages.user_faults import locating_faults

ENTRY_POINTS = "progsmith.languages"

_MAX_FILE_BYTES = 1024**2


@dataclass(frozen=True)
class Plugin:
    language: Declared
    file: Path | None = None


_LOADED: dict[str, Plugin] = {}


def register(plugin: Plugin) -> None:
    _LOADED[plugin.language.name] = plugin


def find(name: str) -> Plugin | None:
    """Return a language that the user has named in this process, or else an installed one."""
    if name not in _LOADED and (installed := _from_entry_point(name)):
        register(installed)
    return _LOADED.get(name)


def is_loaded(name: str) -> bool:
    return name in _LOADED


def declared(name: str) -> Declared:
    """Return a language that has been found."""
    return _LOADED[name].language


def spec_of(name: str) -> dict[str, str | None]:
    """Return what a run keeps about a language that has been found."""
    file = _LOADED[name].file
    return {"kind": declared(name)._JOB, "file": str(file) if file else None}


def require_code(run: str, spec: Mapping[str, Any]) -> None:
    """Refuse to go on with a run in a user's language whose code has not been named."""
    if "plugin" not in spec:
        return
    name, stored = spec["language"], spec["plugin"]
    if not find(name) or stored["kind"] != declared(name)._JOB:
        raise InputError(
            f"Run '{run}' needs the language '{name}', and a run loads no code by itself. "
            f"Add: --language {stored['file'] or 'FILE.py'}"
        )


def from_file(path: Path) -> Plugin:
    """Run a Python file, which must declare one language."""
    import cloudpickle

    source, path = read_text(path, _MAX_FILE_BYTES), path.resolve()
    module = types.ModuleType(f"{FILE_MODULES}{path.stem}".replace(".", "_"))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # So that it can import the files beside it.
    with locating_faults("loading it", path):
        exec(compile(source, path, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # A worker may not have the file.
    found = {id(v): v for v in vars(module).values() if isinstance(v, Declared)}
    if len(found) != 1:
        raise InputError(
            f"{path}: declares {len(found)} languages. It needs exactly one, such as: "
            "language = progsmith.Language(...)"
        )
    return Plugin(found.popitem()[1], path)


def _from_entry_point(name: str) -> Plugin | None:
    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS, name=name):
        with locating_faults(f"loading the language '{name}'", Path(entry.value)):
            language = entry.load()
        if not isinstance(language, Declared) or language.name != name:
            raise InputError(f"The entry point {name} = {entry.value} is no language of that name.")
        return Plugin(language)
    return None


def names() -> list[str]:
    from importlib.metadata import entry_points

    return [*_LOADED, *sorted(entry_points(group=ENTRY_POINTS).names)]
