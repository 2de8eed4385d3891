"""The built-in languages. Each is imported only when it is used."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, cast

from progsmith.common.errors import InputError, suggest

if TYPE_CHECKING:
    from progsmith.languages.language import Language

LANGUAGES = {
    "scenes": "scenes.json and questions.jsonl",
    "charts": "png/ and questions.jsonl",
    "sequences": "data.npy and labels.npy",
    "circuits": ".sl files",
    "poses": "poses/ and labels/",  # Last, since it also takes loose tables.
}
"""Each language, with what its data folder holds. Its package has `folder.recognise`."""


def check_language(name: str) -> str:
    if name.lower() not in LANGUAGES:
        raise InputError(f"Unknown language '{name}'. {suggest(name, LANGUAGES)}")
    return name.lower()


def choose_language(path: Path, name: str | None = None) -> str:
    """Return the language that was asked for, or else the one whose files are at `path`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if name is not None:
        name = check_language(name)
        # Poses are sequences too, so that name serves for both.
        return "poses" if name == "sequences" and _holds(path, "poses") else name
    for language in LANGUAGES:
        if _holds(path, language):
            return language
    expected = "; ".join(f"{files} for {language}" for language, files in LANGUAGES.items())
    raise InputError(f"{path}: not a data folder that progsmith knows. Expected {expected}.")


def _holds(path: Path, language: str) -> bool:
    return bool(importlib.import_module(f"progsmith.languages.{language}.folder").recognise(path))


def question_language(name: str) -> "Language":
    module = importlib.import_module(f"progsmith.languages.{check_language(name)}.language")
    return cast("Language", module)
