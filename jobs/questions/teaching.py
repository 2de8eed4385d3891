"""Teach a question's answer or its reading. It holds at once, before anything is learned."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.answers import Ordered, Spelling, plain
from progsmith.data.lessons import Lessons
from progsmith.data.questions import answer_in, list_or_text
from progsmith.jobs.questions.advising import legal_program
from progsmith.jobs.questions.model import Model
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.dataset import Data
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program


def taught_program(model: Model, asked: Data, where: Any) -> tuple[Program, str | None]:
    """Return what was taught for the one question, and a doubt if no program gives that."""
    if not (isinstance(where, Path | str) and model.library.in_words):
        return (), None
    lessons = Lessons.beside(where)
    if not (found := lessons.about(asked.examples[0].question)):
        return (), None
    place, row = found
    try:
        if row.get("program"):
            return _legal(model, row["program"]), None
        if (answer := answer_in(row.get("answer"), row.get("ordered") is True)) is None:
            return (), None
    except InputError as error:
        raise InputError(f"{lessons.file}, {place}: {error}") from None
    if program := _fitting(model, asked, answer):
        return program, None
    return (), f"no program gives the answer in {lessons.file}, {place}"


def teach(
    model: Model, asked: Data, where: Path | str, answer: Any, written: str | None
) -> dict[str, Any]:
    """An answer is kept with the program that gives it, which still holds when the data changes."""
    if (answer is None) == (written is None):
        raise InputError("Teach either the right answer or the right program.")
    [example], library, lessons = asked.examples, model.library, Lessons.beside(where)
    item = model.language.original(asked.inputs[example.input])
    if written is not None:
        program: Program | None = _legal(model, written)
    else:
        if (answer := answer_in(_as_lists(list_or_text(answer)), False)) is None:
            raise InputError("The answer is blank.")
        program = _fitting(model, asked, answer)
        if not program and isinstance(answer, str) and "," in answer:
            program = _fitting(model, asked, [part.strip() for part in answer.split(",")])
    lesson: dict[str, Any] = {"answer": answer}
    if program:
        try:
            value = plain(unwrapped(library.run(program, item)))
        except Undefined as reason:
            raise InputError(f"That program has no answer here: {reason}") from None
        lesson = {"answer": Spelling.of([]).spell(value), "program": library.format(program)}
        lesson |= {"ordered": True} if isinstance(value, Ordered) else {}
    lessons.add(example.question, lesson)
    reading = library.reading(program, item) if program else None
    found = {"answer": lesson["answer"], "program": lesson.get("program"), "reading": reading}
    return {"question": example.question, **found, "wrote": str(lessons.file)}


def _legal(model: Model, written: Any) -> Program:
    return legal_program(written, model.library, model.engine.settings.graph.max_size)


def _fitting(model: Model, asked: Data, answer: Any) -> Program | None:
    return model.fitting(replace(asked, examples=[replace(asked.examples[0], answer=answer)]))


def _as_lists(answer: Any) -> Any:
    return [*map(_as_lists, answer)] if isinstance(answer, list | tuple | set) else answer
