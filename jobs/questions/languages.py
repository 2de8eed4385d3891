"""Find the code of a question language, and the modules and engine of a run in it."""

import importlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from progsmith.common.arrays import Arrays
from progsmith.common.errors import InputError
from progsmith.common.parallel import Parallel
from progsmith.common.settings import flatten
from progsmith.data.answers import Answer, same_answer
from progsmith.jobs.questions.settings import engine_class, new_settings, stored_settings
from progsmith.jobs.questions.stored import advice_rows
from progsmith.languages import plugins
from progsmith.languages.dataset import Data
from progsmith.languages.language import Language, Schema
from progsmith.languages.library import Library
from progsmith.search.questions.loop.advice import Advice
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.runs import StoredRun

if TYPE_CHECKING:
    from progsmith.search.questions.engines.engine import Engine


def question_language(name: str) -> Language:
    if plugins.is_loaded(name):
        return cast(Language, plugins.declared(name))
    return cast(Language, importlib.import_module(f"progsmith.languages.{name}.language").language)


def language_of(run: StoredRun) -> Language:
    plugins.require_code(run.name, run.spec)
    return question_language(run.spec["language"])


def new_library(language: Language, schema: Schema, settings: QuestionSettings) -> Library:
    modules = language.modules(schema, flatten(settings))
    # Only a comparison of its own is taken from the language, which workers must then load.
    same = partial(_by_hook, language) if language._own_hook("same_answer") else same_answer
    hooks = map(language._own_hook, ("traits", "supplies", "reading"))
    return Library(modules, language.answer_types(schema), same, *hooks)


def for_new_run(
    language: Language,
    data: Data,
    strategy: str,
    changes: Mapping[str, Any],
    inherits: bool = False,
) -> tuple[Schema, Library, QuestionSettings]:
    """The modules follow from the settings and the data, and some defaults from the modules."""
    settings = new_settings(language, strategy, changes)
    schema = language.find_schema(data.inputs, flatten(settings))
    library = new_library(language, schema, settings)
    questions = len({example.question for example in data.examples})
    return schema, library, new_settings(language, strategy, changes, library, questions, inherits)


def library_of(run: StoredRun) -> Library:
    """Return the run's modules, which must be those that its weights were learned for."""
    language = language_of(run)
    library = new_library(language, run.spec["schema"], stored_settings(language, run.spec))
    if chosen := run.spec.get("chosen_modules"):
        library = library.only(zip(chosen, run.spec["modules"], strict=True))
    for stored, present in itertools.zip_longest(run.spec["modules"], library.names[1:]):
        if stored != present:
            raise InputError(
                f"Run '{run.name}' needs the module '{stored}' where its language has '{present}'."
                if stored and present
                else f"Run '{run.name}' began {'with' if stored else 'without'} the module "
                f"'{stored or present}'. Restore its language, or start a new run."
            )
    return library


def engine_of(
    run: StoredRun, arrays: Arrays, workers: Parallel, items: Sequence[Any] = ()
) -> "Engine":
    """Return the engine in the run's arrays or, with none, a blank one. It has the run's advice."""
    language, library = language_of(run), library_of(run)
    settings = stored_settings(language, run.spec)
    kind = engine_class(language, run.spec["strategy"], settings)
    if arrays:
        engine = kind.from_arrays(library, settings, arrays)
    else:
        [engine] = workers.run([partial(kind.blank, library, settings, items, run.spec["seed"])])
    advice = Advice.of(
        (row["verdict"], row["question"], library.parse_trusted(row["program"] or ""))
        for row in advice_rows(run)
    )
    return replace(engine, advice=advice)


def _by_hook(language: Language, given: Any, wanted: Answer) -> bool:
    """A question whose answer is not known is graded against a blank, which no hook expects."""
    return same_answer(given, wanted) if wanted == "" else bool(language.same_answer(given, wanted))
