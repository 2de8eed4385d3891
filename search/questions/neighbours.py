"""A graph's second seed: the program of the nearest Solved question."""

from collections.abc import Iterable, Sequence

import numpy as np

from progsmith.languages.program import Program
from progsmith.models.nearest import nearest
from progsmith.search.questions.attempt import Trial, is_settled
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.state import State

_EASY_QUESTIONS_INDEXED_PER_ROUND = 64


def embedding_plan(
    trials: Iterable[Trial], state: State, settings: QuestionSettings
) -> tuple[list[int], list[int]]:
    """Return the questions that need a neighbour, and those to embed now.

    Embedding costs more than all the rest of a try, so a settled question mostly goes without.
    A few are embedded all the same, to give the index programs that can be trusted.
    """
    if not settings.neighbour.enabled:
        return [], []
    needy, settled = list[int](), list[int]()
    for trial in trials:
        can_skip = not settings.neighbour.always and is_settled(trial, settings)
        (settled if can_skip else needy).append(trial.question_id)
    wanted = needy + settled[:_EASY_QUESTIONS_INDEXED_PER_ROUND]
    return needy, [at for at in wanted if at not in state.embeddings]


def nearest_programs(question_ids: Sequence[int], state: State) -> dict[int, Program]:
    """Return the program of the nearest other question that is Solved and embedded."""
    solved = sorted(state.fits.keys() & state.embeddings.keys())
    if not solved or not question_ids:
        return {}
    known, queries = (
        np.stack([state.embeddings[at] for at in ids]) for ids in (solved, question_ids)
    )
    programs = {}
    for at, rows in zip(question_ids, nearest(known, queries, 2), strict=True):
        if others := [solved[row] for row in rows if solved[row] != at]:
            programs[at] = state.fits[others[0]][0][0]
    return programs
