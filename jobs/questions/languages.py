"""Find the code of a question language, and the modules of a run in it."""

import importlib
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from progsmith.common.errors import InputError
from progsmith.common.settings import flatten
from progsmith.data.answers import Answer, same_answer
from progsmith.jobs.questions.settings import stored_settings
from progsmith.languages import plugins
from progsmith.languages.language import Language, Schema
from progsmith.languages.library import Library
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.runs import StoredRun


def question_language(name: str) -> Language:
    if plugins.is_loaded(name):
        return cast(Language, plugins.declared(name))
    return cast(Language, importlib.import_module(f"progsmith.languages.{name}.language").language)


def language_of(run: StoredRun) -> Language:
    plugins.require_code(run.name, run.spec)
    return question_language(run.spec["language"])


def new_library(language: Language, schema: Schema, settings: QuestionSettings) -> Library:
    modules = language.modules(schema, flatten(settings))
    answers, same = language.answer_types(schema), _comparison(language)
    traits = language.traits if settings.builder.enabled else None
    return Library(modules, answers, same, traits)


def library_of(run: StoredRun) -> Library:
    """Return the run's modules, which must be those that its weights were learned for."""
    language = language_of(run)
    library = new_library(language, run.spec["schema"], stored_settings(language, run.spec))
    for stored, present in itertools.zip_longest(run.spec["modules"], library.names[1:]):
        if stored != present:
            raise InputError(
                f"Run '{run.name}' needs the module '{stored}' where its language has '{present}'."
                if stored and present
                else f"Run '{run.name}' began {'with' if stored else 'without'} the module "
                f"'{stored or present}'. Restore its language, or start a new run."
            )
    return library


def compares_answers(language: Language) -> bool:
    return type(language).same_answer is not Language.same_answer


def _comparison(language: Language) -> Callable[[Any, Answer], bool]:
    """Only a comparison of its own is taken from the language, which workers must then load."""
    if compares_answers(language):
        return partial(_by_hook, language)
    return same_answer


def _by_hook(language: Language, given: Any, wanted: Answer) -> bool:
    """A question whose answer is not known is graded against a blank, which no hook expects."""
    return same_answer(given, wanted) if wanted == "" else bool(language.same_answer(given, wanted))
