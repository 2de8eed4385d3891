"""Teach a question's answer or its reading. It holds at once, before anything is learned."""

from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.answers import Ordered, Spelling, plain
from progsmith.data.lessons import Lessons
from progsmith.data.questions import answer_in, list_or_text
from progsmith.jobs.questions.model import Model
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.dataset import Data
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program


def taught_program(model: Model, asked: Data, where: Any) -> tuple[Program, str | None]:
    """Return what was taught for the one question, and a doubt if no program gives that."""
    can_be_taught = isinstance(where, Path | str) and model.library.in_words
    if not (can_be_taught and (lesson := Lessons.beside(where).about(asked.examples[0].question))):
        return (), None
    try:
        if lesson.program:
            return model.legal(lesson.program), None
    except InputError as error:
        raise InputError(f"{lesson.place}: {error}") from None
    if lesson.answer is None:
        return (), None
    if program := model.fitting(asked, lesson.answer):
        return program, None
    return (), f"no program gives the answer in {lesson.place}"


def teach(
    model: Model, asked: Data, where: Path | str, answer: Any, written: str | None
) -> dict[str, Any]:
    """An answer is kept with the program that gives it, which still holds when the data changes."""
    if (answer is None) == (written is None):
        raise InputError("Teach either the right answer or the right program.")
    [example], library, lessons = asked.examples, model.library, Lessons.beside(where)
    item = model.language.original(asked.inputs[example.input])
    if written is not None:
        program: Program | None = model.legal(written)
    else:
        if (answer := answer_in(_as_lists(list_or_text(answer)), False)) is None:
            raise InputError("The answer is blank.")
        program = model.fitting(asked, answer)
        if not program and isinstance(answer, str) and "," in answer:
            program = model.fitting(asked, [part.strip() for part in answer.split(",")])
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


def _as_lists(answer: Any) -> Any:
    return [*map(_as_lists, answer)] if isinstance(answer, list | tuple | set) else answer
