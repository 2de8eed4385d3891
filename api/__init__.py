"""Learn small, readable programs from examples that carry answers but no programs.

The names below are the whole public interface. Every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError, ProgsmithError

if TYPE_CHECKING:
    from progsmith._comparison import compare
    from progsmith._data import check, check_language, generate
    from progsmith._demo import demo
    from progsmith._history import report, snapshot
    from progsmith._learning import learn, resume
    from progsmith._reading import connect, load, runs, sql
    from progsmith._serving import serve
    from progsmith._upkeep import compact, delete
    from progsmith.jobs.circuits.synth import synth
    from progsmith.jobs.run import Run
    from progsmith.jobs.series.estimator import SequenceClassifier
    from progsmith.languages.formulas.language import DifferentiableLanguage
    from progsmith.languages.inputs import Inputs
    from progsmith.languages.language import Language
    from progsmith.languages.module import Module, Undefined

__all__ = [
    "DifferentiableLanguage",
    "InputError",
    "Inputs",
    "Language",
    "Module",
    "ProgsmithError",
    "Run",
    "SequenceClassifier",
    "Undefined",
    "check",
    "check_language",
    "compact",
    "compare",
    "connect",
    "delete",
    "demo",
    "generate",
    "learn",
    "load",
    "report",
    "resume",
    "runs",
    "serve",
    "snapshot",
    "sql",
    "synth",
]

_HOMES = {
    "_comparison": ["compare"],
    "_data": ["check", "check_language", "generate"],
    "_demo": ["demo"],
    "jobs.series.estimator": ["SequenceClassifier"],
    "_history": ["report", "snapshot"],
    "_learning": ["learn", "resume"],
    "_reading": ["connect", "load", "runs", "sql"],
    "jobs.run": ["Run"],
    "_serving": ["serve"],
    "jobs.circuits.synth": ["synth"],
    "_upkeep": ["compact", "delete"],
    "languages.inputs": ["Inputs"],
    "languages.language": ["Language"],
    "languages.module": ["Module", "Undefined"],
    "languages.formulas.language": ["DifferentiableLanguage"],
}


def __getattr__(name: str) -> Any:
    """Import a name when it is first used, so that a quick command loads only what it needs."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"progsmith.{module}"), name)
    raise AttributeError(f"module 'progsmith' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
