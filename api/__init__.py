"""Learn small, readable programs from examples that carry answers but no programs.

The names below are the whole public interface. Every submodule is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

_HOMES = {
    "_asking": ["add_name", "ask", "teach"],
    "_data": ["check", "check_language", "generate", "read_table"],
    "_history": ["compact", "compare", "delete", "report", "snapshot"],
    "_learning": ["demo", "learn", "resume"],
    "_reviewing": ["keep", "open_page", "review"],
    "_runs": ["connect", "load", "runs", "sql"],
    "_serving": ["serve"],
    "common.errors": ["InputError", "ProgsmithError"],
    "jobs.circuits.synth": ["synth"],
    "jobs.reply": ["Reply"],
    "jobs.run": ["Run"],
    "jobs.series.estimator": ["SequenceClassifier", "SequenceRegressor"],
    "languages.formulas.language": ["DifferentiableLanguage"],
    "languages.inputs": ["Inputs"],
    "languages.language": ["Language"],
    "languages.mentions": ["Mention", "Question"],
    "languages.module": ["Module", "Undefined"],
}

if TYPE_CHECKING:
    # The same names, for type checkers and editors. `as` marks each as public.
    from progsmith._asking import add_name as add_name
    from progsmith._asking import ask as ask
    from progsmith._asking import teach as teach
    from progsmith._data import check as check
    from progsmith._data import check_language as check_language
    from progsmith._data import generate as generate
    from progsmith._data import read_table as read_table
    from progsmith._history import compact as compact
    from progsmith._history import compare as compare
    from progsmith._history import delete as delete
    from progsmith._history import report as report
    from progsmith._history import snapshot as snapshot
    from progsmith._learning import demo as demo
    from progsmith._learning import learn as learn
    from progsmith._learning import resume as resume
    from progsmith._reviewing import keep as keep
    from progsmith._reviewing import open_page as open_page
    from progsmith._reviewing import review as review
    from progsmith._runs import connect as connect
    from progsmith._runs import load as load
    from progsmith._runs import runs as runs
    from progsmith._runs import sql as sql
    from progsmith._serving import serve as serve
    from progsmith.common.errors import InputError as InputError
    from progsmith.common.errors import ProgsmithError as ProgsmithError
    from progsmith.jobs.circuits.synth import synth as synth
    from progsmith.jobs.reply import Reply as Reply
    from progsmith.jobs.run import Run as Run
    from progsmith.jobs.series.estimator import SequenceClassifier as SequenceClassifier
    from progsmith.jobs.series.estimator import SequenceRegressor as SequenceRegressor
    from progsmith.languages.formulas.language import (
        DifferentiableLanguage as DifferentiableLanguage,
    )
    from progsmith.languages.inputs import Inputs as Inputs
    from progsmith.languages.language import Language as Language
    from progsmith.languages.mentions import Mention as Mention
    from progsmith.languages.mentions import Question as Question
    from progsmith.languages.module import Module as Module
    from progsmith.languages.module import Undefined as Undefined
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        """Import a name at its first use, so that a quick command loads only what it needs."""
        for module, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"progsmith.{module}"), name)
        raise AttributeError(f"module 'progsmith' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
