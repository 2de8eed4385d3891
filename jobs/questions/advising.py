"""Take in a user's help with a question run: known programs, verdicts, and an earlier run."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from progsmith.common.arrays import prefixed, under
from progsmith.common.errors import InputError
from progsmith.common.settings import configure, flatten
from progsmith.data.lessons import holds_lessons
from progsmith.data.questions import clean_question, question_rows
from progsmith.jobs.questions.best_round import answering_weights
from progsmith.jobs.questions.languages import engine_of, library_of
from progsmith.jobs.questions.settings import stored_settings
from progsmith.jobs.questions.stored import advice_rows
from progsmith.languages.language import Language
from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.search.questions.answering.calibration import CALIBRATIONS
from progsmith.search.questions.loop.advice import FORGET, PIN
from progsmith.search.questions.loop.setup import sample_inputs
from progsmith.search.questions.settings import QuestionSettings
from progsmith.store.runs import StoredRun
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

_NETWORK_SHAPE = (
    "predictor.width",
    "predictor.encoder",
    "predictor.pointing",
    "builder.enabled",
    "builder.encoder",
)


def legal_program(text: Any, library: Library, max_size: int) -> Program:
    """Parse a program that a user wrote. It must be one that the search could have found."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("'program' is missing or is not text")
    program = library.parse(text)
    if len(program) > max_size:
        raise InputError(f"{len(program)} modules; the limit, graph.max_size, is {max_size}")
    if fault := library.first_mismatch(program):
        raise InputError(f"{fault}, in {text}")
    return program


def known_programs(
    path: Path, language: Language, library: Library, settings: QuestionSettings
) -> Iterator[dict[str, Any]]:
    """Read a file of questions with their programs, as pins."""
    rows = list(question_rows(path, keep_programs=True))
    if holds_lessons(path):
        rows = [(place, row) for place, row in rows if row.get("program")]
    elif not rows:
        raise InputError(f"{path}: holds no programs")
    for place, row in rows:
        try:
            question = language._split(clean_question(row.get("question")))[0]
            program = legal_program(row.get("program"), library, settings.graph.max_size)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
        yield {"verdict": PIN, "question": question, "program": library.format(program)}


def inherited_settings(
    old: StoredRun, language: Language, changes: dict[str, Any]
) -> dict[str, Any]:
    """Add the settings that shape the network, which cannot differ from the old run's."""
    if (other := old.spec["language"]) != language.name:
        raise InputError(f"Run '{old.name}' was learned in '{other}', not in '{language.name}'.")
    had = stored_settings(language, old.spec)
    shape = {name: flatten(had)[name] for name in _NETWORK_SHAPE}
    wanted = flatten(configure(had, {name: changes[name] for name in shape if name in changes}))
    for name, value in shape.items():
        if wanted[name] != value:
            raise InputError(f"Run '{old.name}' has {name}={value}, and so must a run from it.")
    return changes | shape


def inherited_advice(old: StoredRun, library: Library) -> Iterator[dict[str, Any]]:
    """Leave out the pins and rejections of programs that the new run's modules cannot make."""
    stored = library_of(old)
    names = old.spec.get("chosen_modules", stored.names[1:])
    present = (
        stored.only(zip(stored.names[1:], names, strict=True))
        if names != stored.names[1:]
        else stored
    )
    for row in advice_rows(old):
        try:
            if row["program"]:
                row["program"] = present.format(stored.parse_trusted(row["program"]))
                library.parse_trusted(row["program"])
        except InputError:
            row |= {"verdict": FORGET, "program": None}
        yield row


def inherited_weights(
    old: StoredRun, library: Library, settings: QuestionSettings, inputs: Mapping[str, Any]
) -> dict[str, Any]:
    if not (arrays := answering_weights(old.weights())):
        raise InputError(f"Run '{old.name}' has learned nothing yet, so there is nothing to take.")
    earlier = engine_of(old, arrays, Workers(0, Budget()))
    blank = type(earlier).blank(library, settings, sample_inputs(inputs), seed=0)
    calibrations = prefixed(CALIBRATIONS, under(CALIBRATIONS, arrays))
    return blank.inheriting(earlier).to_arrays() | calibrations
