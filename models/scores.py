"""What the builder's network reads and gives, apart from it so that these need no torch."""

from typing import Any, NamedTuple

DISTANCES = 9
"""Four on each side of a word, and one for a step that is tied to no word."""
WORDS, FEATURES, TRAIT_NAMES = 2048, 128, 64
"""The rows of each vocabulary. Row 0 is for all that it lacks."""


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
