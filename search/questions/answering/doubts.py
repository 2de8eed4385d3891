"""Reasons to doubt a program, besides its rivals: above all, words that it does not account for.

Whether a word needs to be accounted for is learned from the held-out questions that were answered
rightly. It goes by the encoder's vector alone, so it also holds for what the data lacks.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Arrays, Flags, Floats
from progsmith.models.layers import layer_norm

DOUBTS = 10
_RIDGE, _FEWEST_QUESTIONS, _MOST_NAMES = 300.0, 100, 512
_NOTICED, _NOTICED_IF_RARE = 0.5, 0.25
_FAMILIAR = 0.6  # The cosine from which a name is like one that has been met.


class Signs(NamedTuple):
    """What a program makes of its question. The first five have an entry for each word."""

    vectors: NDArray[np.float16]
    placed: Floats
    """How far the program names what the word does, from 0 to 1."""
    offered: Floats
    """How far anything in the input does."""
    passed_over: Floats
    """How surely it stands for a module, if no step is tied to it."""
    is_rare: Flags
    guessed: float
    """The program's names and values that no word stands for."""
    names: Sequence[NDArray[np.float16]]
    """The vectors of its names."""
    is_empty: bool


def fit_judge(right: Sequence[Signs]) -> Arrays:
    """Return what the other functions need, or nothing if there are too few to learn it from."""
    if len(right) < _FEWEST_QUESTIONS or right[0].vectors.shape[1] < 2:
        return {}
    words = np.vstack([_with_bias(signs.vectors) for signs in right]).astype(float)
    placed = np.concatenate([signs.placed > 0 for signs in right])
    needs = np.linalg.solve(words.T @ words + _RIDGE * np.eye(words.shape[1]), words.T @ placed)
    names = {name.tobytes(): name for signs in right for name in signs.names}
    met = np.array([*names.values()][:_MOST_NAMES], np.float16).reshape(-1, words.shape[1] - 1)
    return {"needs": needs, "names": met}


def doubts_of(judge: Arrays, signs: Signs) -> Floats:
    """Return `DOUBTS` amounts, none of them below 0."""
    lacking, left_out = _misses(judge, signs)
    unknown = signs.is_rare * (1 - signs.offered)
    amounts = [lacking.max(), (lacking**2).sum(), (unknown * lacking).max(), min(unknown.sum(), 3)]
    amounts += [left_out.max(), (left_out**2).sum(), signs.passed_over.max()]
    return np.array([*amounts, signs.guessed, _strangeness(judge, signs), signs.is_empty], float)


def unplaced(judge: Arrays, signs: Signs) -> list[int]:
    """Return the places of the words that the program should account for, and does not."""
    misses = sum(_misses(judge, signs)) + signs.passed_over * _NOTICED / 0.9
    bar = np.where(signs.is_rare & (signs.offered == 0), _NOTICED_IF_RARE, _NOTICED)
    return [*map(int, np.flatnonzero(misses > bar))]


def _misses(judge: Arrays, signs: Signs) -> tuple[Floats, Floats]:
    """For each word: how far it needs something that the input lacks, or that the program does."""
    needs = (_with_bias(signs.vectors) @ judge["needs"]).clip(0, 1)
    return needs * (1 - signs.offered), needs * (signs.offered - signs.placed)


def _strangeness(judge: Arrays, signs: Signs) -> float:
    if not (len(signs.names) and len(judge["names"])):
        return 0.0
    names, met = (layer_norm(np.array(part, np.float32)) for part in (signs.names, judge["names"]))
    nearest = (names @ met.T).max(1) / names.shape[1]
    return float((1 - nearest / _FAMILIAR).clip(0).mean())


def _with_bias(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.column_stack([layer_norm(vectors.astype(np.float32)), np.full(len(vectors), 10.0)])
