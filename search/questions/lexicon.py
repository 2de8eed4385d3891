"""What each word means, and which module sits under which: a log-linear model of programs.

It learns by contrast, moving weight from the programs that miss an answer to those that fit it.
Counting the fits alone, as EM does, drifts to programs that skip words or to ones full of junk.
Its only head start is a word that begins like a module's own name.
"""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from progsmith.common.settings import setting
from progsmith.common.words import split_words
from progsmith.languages.library import Library
from progsmith.languages.program import Packed
from progsmith.search.questions import alignment
from progsmith.search.questions.alignment import NOTHING, Flags, Floats, Grammar

E = lambda k, d: float(os.environ.get(k, d))
DOUBT = E("DOUBT", 0.02)
"""Fits that hold this share of a question's probability are trusted by half."""

# Odds of meaning a module rather than nothing, before any learning.
_UNNAMED_ODDS, _SHARED_NAME_ODDS, _OWN_NAME_ODDS = E("UO", 0.01), E("SO", 2), E("OO", 3000)
_PAIR_WEIGHT = E("PW", 0.3)
_BATCH = 16
_MAX_FEATURES = 20_000
_VALUE, _SQUARES = 0, 1


@dataclass(frozen=True)
class LexiconSettings:
    enabled: bool = setting(True, "Propose and rank programs by tying modules to words.")
    name_matching: bool = setting(True, "Start each word as meaning the modules named like it.")
    ban_idle: bool = setting(True, "Refuse a module that changes nothing in its place.")
    beam: int = setting(128, "Partial programs that the lexicon keeps at each size.", 1, 100_000)
    learning_rate: float = setting(E("LR", 1.5), "AdaGrad's rate.", 0, 10)


@dataclass(frozen=True)
class Lesson:
    """A question's likeliest programs, and how well each one fits, from 0 to 1."""

    question: str
    programs: Packed
    fit: Floats


@dataclass(frozen=True)
class Lexicon:
    library: Library
    settings: LexiconSettings
    allowed: Flags
    """[parent, argument position, child]: well typed, and not idle."""
    features: dict[str, int]
    """Words and pairs of words, with their rows in the "tags" weights."""
    weights: dict[str, Floats]
    """Log-weights, each stacked on its sum of squared gradients."""

    @classmethod
    def blank(cls, library: Library, settings: LexiconSettings, allowed: Flags) -> "Lexicon":
        weights = {
            "tags": np.zeros((2, 0, len(library))),
            "links": np.zeros((2, 2, *allowed.shape)),
        }
        return cls(library, settings, allowed, {}, weights)

    def meanings(self, question: str) -> Floats:
        """Return how strongly each word means each module, or nothing. The strongest is near 1."""
        words = split_words(question)
        return _scaled(self._named_odds(words) + self._learned_odds(words))

    def propose(self, meanings: Floats, max_size: int) -> Packed:
        """Return the likeliest programs, best first."""
        return alignment.propose(meanings, self._grammar, self.settings.beam, max_size)

    def score(self, meanings: Floats, programs: Packed) -> Floats:
        """Return log-weights, comparable among the programs of one question."""
        return alignment.score(meanings, self._grammar, programs)

    def learn(self, lessons: Sequence[Lesson]) -> "Lexicon":
        """Return the lexicon after one pass of AdaGrad on log(DOUBT + the chance of a fit)."""
        features = dict(self.features)
        for lesson in lessons:
            for name in _features(split_words(lesson.question)):
                if len(features) < _MAX_FEATURES:
                    features.setdefault(name, len(features))
        weights = {name: array.copy() for name, array in self.weights.items()}
        new_rows = len(features) - len(self.features)
        weights["tags"] = np.pad(weights["tags"], [(0, 0), (0, new_rows), (0, 0)])
        student = replace(self, features=features, weights=weights)
        for start in range(0, len(lessons), _BATCH):
            student._step(lessons[start : start + _BATCH])
        return student

    def _step(self, lessons: Sequence[Lesson]) -> None:
        tags: dict[int, Floats] = {}
        links = np.zeros_like(self._grammar.weights)
        for lesson in lessons:
            words = split_words(lesson.question)
            named, learned = self._named_odds(words), self._learned_odds(words)
            meanings = _scaled(named + learned)
            scores = self.score(meanings, lesson.programs)
            chances = np.exp((scores - scores.max()) / E('T',1.5))
            chances /= chances.sum()
            expected_fit = chances @ lesson.fit
            gradient = chances * (lesson.fit - expected_fit) / (expected_fit + E('LD',0.005))
            ties = alignment.count(meanings, self._grammar, lesson.programs, gradient, links)
            ties *= learned / (named + learned)
            for at, name in enumerate(_features(words)):
                if (row := self.features.get(name)) is not None:
                    tags[row] = tags.get(row, 0) + ties[at % len(ties)]
        if tags:
            self._climb("tags", list(tags), np.array(list(tags.values())))
        self._climb("links", slice(None), links)
        del self.__dict__["_grammar"]

    def _climb(self, name: str, rows: list[int] | slice, gradient: Floats) -> None:
        values, squares = self.weights[name]
        squares[rows] += gradient**2
        values[rows] += self.settings.learning_rate * gradient / np.sqrt(1 + squares[rows])

    def _learned_odds(self, words: list[str]) -> Floats:
        rows = np.array([self.features.get(name, -1) for name in _features(words)])
        terms = np.zeros((len(rows), len(self.library)))
        terms[rows >= 0] = self.weights["tags"][_VALUE, rows[rows >= 0]]
        alone, after, before = terms.reshape(3, len(words), -1)
        logits = alone + _PAIR_WEIGHT * (after + before)
        for row, word in zip(logits, words, strict=True):
            row[self._named_by(word)] += np.log(_SHARED_NAME_ODDS / _UNNAMED_ODDS)
        odds: Floats = _UNNAMED_ODDS * np.exp(logits.clip(-30, 30))
        odds[:, NOTHING] = 1
        return odds

    def _named_odds(self, words: list[str]) -> Floats:
        """The head start. Learning adds to it but cannot take it away, or words get skipped."""
        odds = np.zeros((len(words), len(self.library)))
        names = [[], *map(self._named_by, words)]
        for at, (before, named) in enumerate(itertools.pairwise(names)):
            if len(named) == 1:
                odds[at, named] = _OWN_NAME_ODDS
            elif len(before) > 1 and (both := set(named) & set(before)):
                odds[at, named] = _OWN_NAME_ODDS / 3
                odds[at, list(both)] = _OWN_NAME_ODDS
        return odds

    def _named_by(self, word: str) -> list[int]:
        if not self.settings.name_matching:
            return []
        if word not in self._matches:
            stems = enumerate(self._stems)
            self._matches[word] = [module for module, own in stems if _begins_like(word, own)]
        return self._matches[word]

    @cached_property
    def _matches(self) -> dict[str, list[int]]:
        return {}

    @cached_property
    def _stems(self) -> list[list[str]]:
        """The words in each module's name: those in brackets, if it has any."""
        return [split_words(name.partition("[")[2] or name) for name in self.library.names]

    @cached_property
    def _grammar(self) -> Grammar:
        arity = np.array(self.library.arity, np.int64)
        rivals = self.allowed.sum(-1, keepdims=True).clip(1)
        # A module needs no word where it has no rival, and hardly one where it ends a branch.
        free = np.maximum(np.where(rivals == 1, 1, E("FR", 0.05) / rivals), 0.5 * (arity == 0))
        learned = self.weights["links"][_VALUE] * E("LK", 0.2)
        start = np.stack([free, np.ones_like(free) * E("TB", 2)]) * self.allowed
        return Grammar(start * np.exp(learned.clip(-2, 2)), arity)


def _features(words: list[str]) -> list[str]:
    """Return each word, then each with the word before it, then each with the word after it."""
    pairs = list(itertools.pairwise(["^", *words, "$"]))
    return [*words, *(f"{a} [{b}]" for a, b in pairs[:-1]), *(f"[{a}] {b}" for a, b in pairs[1:])]


def _begins_like(word: str, stems: list[str]) -> bool:
    return any(word.startswith(stem) if len(stem) > 2 else word == stem != "" for stem in stems)


def _scaled(odds: Floats) -> Floats:
    scaled: Floats = odds / (odds[:, [NOTHING]] + odds[:, 1:].max(1, keepdims=True))
    return scaled
