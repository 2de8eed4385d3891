"""Answer one question that a user asks: as it was taught, as a follow-up, or by itself."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from progsmith.common.errors import InputError
from progsmith.jobs.questions.model import Model
from progsmith.jobs.questions.teaching import taught_program
from progsmith.languages.dataset import Data
from progsmith.search.questions.answering.turns import FOLLOWS, Earlier
from progsmith.search.questions.answering.voting import Outcome, Query

_GOING_ON = ("...", "\N{HORIZONTAL ELLIPSIS}")
"""A question that begins so is surely a follow-up."""
_MOST_OTHERS, _CERTAIN = 3, 0.98
_PER_CONFIDENCE = 4.0  # In log-odds.


class Answered(NamedTuple):
    query: Query
    outcome: Outcome
    follow_up: str | None = None
    """Its own words, if the query's question is a reading and then these."""


def answered(
    model: Model, asked: Data, where: Any, after: Mapping[str, Any] | None, program: str | None
) -> Answered:
    if program is not None:
        return Answered(*model.answer(asked, model.legal(program))[0])
    if not (after and after.get("program") and model.library.in_words):
        return _as_taught(model, asked, where)
    question, anew, chance = asked.examples[0].question, None, 1.0
    if not question.startswith(_GOING_ON):
        anew = _as_taught(model, asked, where)
        if (chance := _chance_of_following(model, anew)) < 0.5:
            return anew
    if not (words := question.lstrip(" ".join(_GOING_ON))):
        raise InputError("Say how the question goes on.")
    alone = replace(asked, examples=[replace(asked.examples[0], question=words)])
    whole, earlier = model.following(alone, model.legal(after["program"]))
    query, outcome, _ = _as_taught(model, whole, where, earlier)
    if query.taught:
        return Answered(query, outcome, words)
    others, by_itself = outcome.others, anew.outcome.program if anew and chance < _CERTAIN else ()
    if by_itself and by_itself not in (outcome.program, *others):
        others = *others[: _MOST_OTHERS - 1], by_itself
    confidence = min(outcome.confidence * chance, after.get("confidence", 1.0))
    return Answered(query, replace(outcome, confidence=confidence, others=others), words)


def _chance_of_following(model: Model, anew: Answered) -> float:
    """Words that make a sure question by themselves are more likely to be one."""
    if anew.query.taught or (odds := model.turn_odds(anew.query.text).get(FOLLOWS)) is None:
        return 0.0
    odds -= _PER_CONFIDENCE * (anew.outcome.confidence - 0.5)
    return (1 + math.tanh(odds / 2)) / 2


def _as_taught(model: Model, asked: Data, where: Any, earlier: Earlier | None = None) -> Answered:
    taught, doubt = taught_program(model, asked, where)
    [(query, outcome)] = model.answer(asked, taught, earlier)
    return Answered(query, replace(outcome, doubt=doubt, confidence=0.0) if doubt else outcome)
