"""Find the code of a question language, and the modules of a run in it."""

import importlib
import itertools
from typing import cast

from progsmith.common.errors import InputError
from progsmith.common.settings import flatten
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
    return Library(language.modules(schema, flatten(settings)), language.answer_types(schema))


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
