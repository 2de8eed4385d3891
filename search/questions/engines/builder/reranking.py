"""A second opinion on a question's likeliest answers, from how their programs read in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from progsmith.languages.library import Library
from progsmith.languages.program import Program
from progsmith.models.encoder import Encoder
from progsmith.models.layers import softmax
from progsmith.models.pairs import Pair
from progsmith.models.reranker import Reranker
from progsmith.search.questions.answering.doubts import Signs

_WORTH_READING = 0.01


class Candidate(NamedTuple):
    """One answer's program."""

    program: Program
    weight: float
    signs: Signs | None = None
    pair: Pair | None = None
    """The question with its reading, if it is to be judged again."""


def with_readings(
    candidates: Sequence[Candidate], library: Library, question: str, item: object
) -> list[Candidate]:
    contenders = sum(candidate.weight > _WORTH_READING for candidate in candidates)
    return [
        candidate._replace(pair=(question, library.reading(candidate.program, item)))
        if contenders > 1 and candidate.weight > _WORTH_READING
        else candidate
        for candidate in candidates
    ]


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
