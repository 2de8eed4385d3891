"""Answer one question that a user asks: as it was taught, as a follow-up, or by itself."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from progsmith.common.errors import InputError
from progsmith.jobs.questions.model import Model
from progsmith.jobs.questions.teaching import legal, lesson_about, taught_program
from progsmith.languages.dataset import Data
from progsmith.search.questions.answering.turns import FOLLOWS, Earlier
from progsmith.search.questions.answering.voting import Outcome, Query

_GOING_ON = ("...", "\N{HORIZONTAL ELLIPSIS}")
"""A question that begins so is surely a follow-up."""
_MOST_OTHERS, _CERTAIN = 3, 0.98


class Answered(NamedTuple):
    query: Query
    outcome: Outcome
    follow_up: str | None = None
    """Its own words, if the query's question is a reading and then these."""


def answered(
    model: Model, asked: Data, where: Any, after: Mapping[str, Any] | None, program: str | None
) -> Answered:
    if program is not None:
        return Answered(*model.answer(asked, legal(model, program))[0])
    if not (after and after.get("program") and model.library.in_words):
        return _as_taught(model, asked, where)
    chance, [example] = _chance_of_following(model, asked, where), asked.examples
    if chance < 0.5:
        query, outcome, _ = _as_taught(model, asked, where)
        return Answered(query, replace(outcome, confidence=outcome.confidence * (1 - chance)))
    if not (words := example.question.lstrip(" ".join(_GOING_ON))):
        raise InputError("Say how the question goes on.")
    alone = replace(asked, examples=[replace(example, question=words)])
    whole, earlier = model.following(alone, legal(model, after["program"]))
    query, outcome, _ = _as_taught(model, whole, where, earlier)
    if query.taught:
        return Answered(query, outcome, words)
    others, anew = outcome.others, model.answer(alone)[0][1].program if chance < _CERTAIN else ()
    if anew and anew not in (outcome.program, *others):
        others = *others[: _MOST_OTHERS - 1], anew
    confidence = min(outcome.confidence * chance, after.get("confidence", 1.0))
    return Answered(query, replace(outcome, confidence=confidence, others=others), words)


def _chance_of_following(model: Model, asked: Data, where: Any) -> float:
    question = asked.examples[0].question
    if question.startswith(_GOING_ON):
        return 1.0
    odds = None if lesson_about(model, asked, where) else model.turn_odds(question).get(FOLLOWS)
    return 0.0 if odds is None else (1 + math.tanh(odds / 2)) / 2


def _as_taught(model: Model, asked: Data, where: Any, earlier: Earlier | None = None) -> Answered:
    lesson = lesson_about(model, asked, where)
    taught, doubt = taught_program(model, asked, lesson) if lesson else ((), None)
    [(query, outcome)] = model.answer(asked, taught, earlier)
    return Answered(query, replace(outcome, doubt=doubt, confidence=0.0) if doubt else outcome)
