"""A second opinion on a question's likeliest answers, from how their programs read in words."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from progsmith.languages.program import Program
from progsmith.models.encoder import Encoder
from progsmith.models.layers import softmax
from progsmith.models.pairs import Pair
from progsmith.models.reranker import Reranker
from progsmith.search.questions.answering.doubts import Signs
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.engines.builder.signs import signs_of

_WORTH_READING = 0.01


class Candidate(NamedTuple):
    """One answer's program."""

    program: Program
    weight: float
    signs: Signs | None
    pair: Pair | None
    """The question with its reading, if it is to be judged again."""


def candidates_of(
    forest: Forest, answers: Sequence[tuple[int, float]], known: Container[str], will_rerank: bool
) -> Iterator[Candidate]:
    """Only the leader and those that are judged again can win, so only they have signs."""
    is_contested = will_rerank and sum(weight > _WORTH_READING for _, weight in answers) > 1
    for at, (root, weight) in enumerate(answers):
        program, pair = forest.program(root), None
        if is_contested and weight > _WORTH_READING:
            pair = forest.question.text, forest.library.reading(program, forest.values.item)
        signs = signs_of(forest, root, known) if pair or not at else None
        yield Candidate(program, weight, signs, pair)


def reranked(
    reranker: Reranker,
    encoder: Encoder,
    trust: float,
    device: str,
    lists: Sequence[Sequence[Candidate]],
) -> list[list[Candidate]]:
    """The candidates that are judged share their weight anew."""
    pairs = sorted({c.pair for found in lists for c in found if c.pair}, key=_by_length)
    scores = dict(zip(pairs, reranker.scores(encoder, pairs, device) if pairs else (), strict=True))
    ranked = []
    for found in lists:
        judged, others = [c for c in found if c.pair], [c for c in found if not c.pair]
        merits = [np.log(c.weight) + trust * scores[c.pair] for c in judged if c.pair]
        weights = sum(c.weight for c in judged) * softmax(np.array(merits))
        shared = (c._replace(weight=w) for c, w in zip(judged, weights.tolist(), strict=True))
        ranked.append(sorted([*shared, *others], key=lambda candidate: -candidate.weight))
    return ranked


def _by_length(pair: Pair) -> tuple[int, Pair]:
    return sum(map(len, pair)), pair
