"""The chart language: this module is a `Language`, and `Templated`."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from progsmith.common.errors import require_known
from progsmith.data.questions import Triplet
from progsmith.languages.charts.discriminating import discriminating_modules
from progsmith.languages.charts.explaining import describe, mark
from progsmith.languages.charts.finding import TRUTH, finding_modules
from progsmith.languages.charts.folder import read, read_inputs
from progsmith.languages.charts.generator import generate
from progsmith.languages.charts.measuring import measuring_modules
from progsmith.languages.charts.posing import pose
from progsmith.languages.charts.published import tables
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.language import Data, Grader, LanguageSettings, Schema
from progsmith.languages.library import Library

__all__ = [
    "PRESETS",
    "describe",
    "generate",
    "graders",
    "library",
    "mark",
    "options",
    "pose",
    "read",
    "read_inputs",
    "schema",
    "tables",
]

_LIBRARIES = {"measuring": measuring_modules, "published": discriminating_modules}

# A triplet has hundreds of examples, so accuracy can be trusted and the prior matters little.
_MANY_EXAMPLES = {
    "pools.batch": 12,
    "pools.review": 0,
    "pools.max_tries": 2,
    "graph.steps": 100,
    "graph.max_size": 9,
    "fits.keep": 1,
    "fits.doubt": False,
    "fits.merge": False,
    "fits.surprise": 0,
    "fits.accuracy": 10_000,
    "lexicon.enabled": False,
    "lexicon.ban_idle": False,
    "enumeration.size": 9,
}
_PUBLISHED = _MANY_EXAMPLES | {"language.modules": "published", "pools.batch": 4}
PRESETS: Mapping[str, Mapping[str, Any]] = {
    "default": _MANY_EXAMPLES,
    "compact": _PUBLISHED | {"graph.steps": 6, "pools.max_tries": 1},
    "paper": _PUBLISHED
    | {
        "graph.steps": 1000,
        "enumeration.size": 0,
        "discriminator.network": "densenet",
        "discriminator.side": 256,
        "discriminator.trial_examples": 10**9,
    },
}


def options(settings: LanguageSettings, side: int) -> Schema:
    require_known("language.modules", settings.modules, _LIBRARIES)
    chosen = {"library": settings.modules, "annotations": settings.annotations}
    return chosen | ({"side": side} if settings.modules == "published" else {})


def schema(data: Data) -> Schema:
    """The modules are the same whatever the charts hold."""
    return {}


def library(schema: Schema) -> Library:
    return Library([*finding_modules(), *_LIBRARIES[schema["library"]]()], [TRUTH])


def graders(schema: Schema, inputs: Mapping[str, Any]) -> Callable[[Triplet], Grader]:
    return partial(Interpreter.of, library(schema), inputs)
