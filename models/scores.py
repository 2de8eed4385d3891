"""What the builder's network reads and gives, apart from it so that these need no torch."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

DISTANCES = 9
"""Four on each side of a word, and one for a step that is tied to no word."""
WORDS, FEATURES, TRAIT_NAMES = 2048, 128, 64
"""The rows of each vocabulary. Row 0 is for all that it lacks."""


class Sentence(NamedTuple):
    """One question and its mentions."""

    words: NDArray[np.int64]
    vectors: NDArray[np.float16]
    """[word, feature], from the pretrained encoder."""
    named: NDArray[np.float16]
    """[word, module]: how well the word matches the module's name."""
    modules: NDArray[np.int64]
    """The module that each mention binds."""
    covers: NDArray[np.bool_]
    """[mention, word]."""
    features: NDArray[np.float16]
    texts: NDArray[np.float16]
    """[mention, name or example, feature], from the pretrained encoder."""
    topics: NDArray[np.int64]
    """For each mention, the first one of its topic."""


class Scores(NamedTuple):
    """What each part of a program adds to its log-weight, for one question."""

    ties: Any
    """[head, 1 + word]: the head, tied to no word or to this one."""
    links: Any
    """[module, argument position, the argument's head]. Module 0 is the whole program's place."""
    traits: Any
    """[module, argument position or, last, its own value, trait]."""
    order: Any
    """[module, argument position or, last, one argument after another, distance between words]."""
    kin: Any
    """[module, an argument's module], if that argument shares a topic with an earlier one."""
    overlaps: Any
    """[word]: two arguments both use it."""
    skips: Any
    """[word]: it lies unused between a step's word and its argument's."""
