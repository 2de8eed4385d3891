"""Tell a follow-up from a new question, and guess which modules it adds and takes away.

It goes by the encoder's vectors alone, so no phrase is listed, and other wordings work too.
Each label has a logistic regression, which benchmarks/pretrain.py fits for the built-in run.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Arrays, Floats
from progsmith.languages.program import Program
from progsmith.models.encoder import Vectors
from progsmith.models.layers import layer_norm

TURNS = "turns/"
"""What the names of its weights begin with, among a run's arrays."""
FOLLOWS, ADDS, DROPS = "follows", "adds/", "drops/"
"""The labels of a text. The last two come before a module's name, or a leaf's type."""

_LONG = 12  # In words.


class Earlier(NamedTuple):
    """What a follow-up goes on from. The question is then that program's reading, and new words."""

    program: Program
    words: int
    """Those of the reading."""
    odds: Mapping[str, float]
    """The log-odds of each label, by the new words."""


def turn_odds(fitted: Arrays, text: Vectors) -> dict[str, float]:
    features = features_of(text)
    return {label: float(weights @ features) for label, weights in fitted.items()}


def features_of(text: Vectors) -> Floats:
    words = layer_norm(text.astype(np.float32))
    length = min(len(words), _LONG) - _LONG / 2
    parts = words.mean(0), words[0] / 2, words[-1] / 2, [length, 10.0]
    return np.concatenate(parts, dtype=np.float32)
