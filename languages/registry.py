"""The languages, by name: those built in, and those that the user has named in this process."""

import importlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from progsmith.common.errors import InputError, require_known
from progsmith.languages import plugins
from progsmith.languages.declared import Declared

if TYPE_CHECKING:
    from progsmith.languages.language import Language

LANGUAGES = {
    "scenes": "scenes.json and questions.jsonl",
    "charts": "png/ and questions.jsonl",
    "sequences": "data.npy and labels.npy",
    "circuits": ".sl files",
    "arithmetic": "questions.jsonl without inputs",
    "poses": "poses/ and labels/",  # Last, since it also takes loose tables.
}
"""Each built-in language, with what its data folder holds. Its package has `folder.recognise`."""

Named = str | os.PathLike[str] | Declared
"""How a user names a language: by its name, by its Python file, or as the object itself."""

_PLUGINS: dict[str, plugins.Plugin] = {}


def adopt(language: Named) -> str:
    """Load a language that the user has named, and return its name."""
    if isinstance(language, Declared):
        plugin = plugins.Plugin(language)
    elif os.fspath(language).lower().endswith(".py"):
        plugin = plugins.from_file(Path(language).expanduser())
    else:
        name = os.fspath(language).lower()
        if name in LANGUAGES or _plugin(name):
            return name
        return require_known("language", name, [*LANGUAGES, *_PLUGINS, *plugins.installed()])
    if (name := plugin.language.name) in LANGUAGES:
        raise InputError(f"{plugin.file or 'Language'}: '{name}' is built in. Choose another name.")
    _PLUGINS[name] = plugin
    return name


def choose_language(path: Path, language: Named | None = None) -> str:
    """Return the language that was asked for, or else the one whose files are at `path`."""
    require_data(path)
    if language is not None:
        name = adopt(language)
        # Poses are sequences too, so that name serves for both.
        return "poses" if name == "sequences" and _holds(path, "poses") else name
    for name in LANGUAGES:
        if _holds(path, name):
            return name
    expected = "; ".join(f"{files} for {name}" for name, files in LANGUAGES.items())
    raise InputError(
        f"{path}: not a data folder that progsmith knows. Expected {expected}. For a language of "
        "your own, add --language FILE.py."
    )


def require_data(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    return path


def declared(name: str) -> Declared:
    """Return a language that has been adopted."""
    return _PLUGINS[name].language


def record(name: str) -> dict[str, Any]:
    """Return what a run keeps about its language."""
    if name in LANGUAGES:
        return {"language": name}
    file = _PLUGINS[name].file
    return {"language": name, "plugin": {"kind": declared(name)._KIND, "file": file and str(file)}}


def language_of(run: str, spec: Mapping[str, Any], named: Named | None = None) -> str:
    """Return a run's language, once its code is at hand. A file is loaded only if it is `named`."""
    name: str = spec["language"]
    if named is not None and (other := adopt(named)) != name:
        raise InputError(f"Run '{run}' was learned in the language '{name}', not '{other}'.")
    if "plugin" not in spec:
        return require_known("language", name, LANGUAGES)
    if not _plugin(name) or spec["plugin"]["kind"] != declared(name)._KIND:
        raise InputError(
            f"Run '{run}' needs the language '{name}', and a run loads no code by itself. "
            f"Add: --language {spec['plugin']['file'] or 'FILE.py'}"
        )
    return name


def question_language(name: str) -> "Language":
    """Return a built-in language's module, or else the adapter of a declared one."""
    if name in LANGUAGES:
        module = importlib.import_module(f"progsmith.languages.{name}.language")
        language = getattr(module, "language", module)
    else:
        language = declared(name)
    return cast("Language", language._adapter() if hasattr(language, "_adapter") else language)


def _plugin(name: str) -> plugins.Plugin | None:
    if name not in _PLUGINS and (found := plugins.from_entry_point(name)):
        _PLUGINS[name] = found
    return _PLUGINS.get(name)


def _holds(path: Path, language: str) -> bool:
    return bool(importlib.import_module(f"progsmith.languages.{language}.folder").recognise(path))
