"""What the score network is given and what it gives, whether torch runs it or NumPy."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from progsmith.common.arrays import Arrays

DISTANCES = 9
"""Four on each side of a word, and one for a step that is tied to no word."""
WORDS, FEATURES, TRAIT_NAMES = 2048, 128, 64
"""The rows of each vocabulary. Row 0 is for all that it lacks."""

COMMON = 256  # Only these first rows of the vocabulary count as the neighbours of other words.
TEXT_WEIGHT = 0.5
BESIDE_WEIGHT, ANYWHERE_WEIGHT = 0.7, 0.2

# The scores before any learning, in nats.
STEP, ANY_WORD, NAMED = -3.5, -3.0, 7.0
MENTIONED, UNMENTIONED = 2.0, -1.0
OVERLAP, SKIP = -1.0, 0.5

AXES = {
    **dict.fromkeys(["module.weight", "heads.weight", "kin"], "m"),
    **dict.fromkeys(["by_word.weight", "by_gist.weight"], "m"),
    **dict.fromkeys(["plain.ties", "plain.word_ties", "plain.anywhere"], " m"),
    **{"places": " mt", "plain.beside": "  m", "plain.links": "msm", "plain.kin": "mm"},
    **{"plain.traits": "mt", "plain.order": "mt"},
}
"""The axes of each weight that run over modules, argument slots, or those slots and one more."""


class Shape(NamedTuple):
    modules: int
    slots: int
    vectors: int
    width: int = 128

    @classmethod
    def of(cls, weights: Arrays) -> "Shape":
        width, vectors = weights["context.weight"].shape
        modules, slots, _ = weights["plain.links"].shape
        return cls(modules, slots, vectors, width)


class Sentence(NamedTuple):
    """One question and its mentions, as arrays; or a batch of them, as tensors."""

    words: Any
    vectors: Any
    """[word, feature], from the pretrained encoder."""
    named: Any
    """[word, module]: how well the word matches the module's name."""
    modules: Any
    """The module that each mention binds."""
    covers: Any
    """[mention, word]."""
    features: Any
    texts: Any
    """[mention, name or example, feature], from the pretrained encoder."""
    topics: Any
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


Batch = Sequence[tuple[Sentence, Callable[[Scores, Scores], object]]]
"""Each function is given its question's scores, and adds to the second where they should move."""
