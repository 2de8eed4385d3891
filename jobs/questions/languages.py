"""Find the code of a question language."""

import importlib
from collections.abc import Mapping
from typing import Any, cast

from progsmith.languages import plugins
from progsmith.languages.language import Language


def question_language(name: str) -> Language:
    if plugin := plugins.find(name):
        language: Any = plugin.language
    else:
        module = importlib.import_module(f"progsmith.languages.{name}.language")
        language = getattr(module, "language", module)
    return cast(Language, language._adapter() if hasattr(language, "_adapter") else language)


def language_of(run: str, spec: Mapping[str, Any]) -> str:
    plugins.require_code(run, spec)
    return str(spec["language"])
