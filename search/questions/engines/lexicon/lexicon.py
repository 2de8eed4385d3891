"""What each word means, and which module sits under which: a log-linear model of programs.

It is trained to move weight from the programs that miss an answer to those that fit it.
Counting the fits alone, as EM does, drifts to programs that skip words or to ones full of junk.
Its only head start is a word that begins like a module's own name.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.languages.library import Library
from progsmith.languages.program import Packed
from progsmith.models.layers import softmax
from progsmith.search.questions.engines.lexicon import alignment
from progsmith.search.questions.engines.lexicon.alignment import NOTHING, Links
from progsmith.search.questions.engines.lexicon.naming import ModuleNames
from progsmith.search.questions.settings import LexiconSettings

# The odds that a word means a module rather than nothing, before any learning.
_UNNAMED_ODDS, _SHARED_NAME_ODDS, _UNIQUE_NAME_ODDS = 0.01, 2.0, 3000.0
# With no ceiling, an early guess about a common word outgrows every rival and is never corrected.
_MAX_LEARNED_ODDS = 40.0
# The weight of a module with no word: one among rivals, and one that ends a branch.
_FREE, _FREE_LEAF, _TIED = 0.05, 0.5, 2.0
# How much each kind of weight counts beside a word's own.
_PAIR_WEIGHT, _ROOT_WEIGHT, _LINK_WEIGHT = 0.3, 0.15, 0.2
_MAX_LINK = 2.0
_TEMPERATURE = 1.5  # Above 1, so that the runners-up get some of the gradient.
_SPURIOUS = 0.005  # A fit that is less likely than this teaches little.
_BEAM = 128
_BATCH, _RATE = 32, 1.5
_MAX_FEATURES = 20_000
_VALUE = 0


@dataclass(frozen=True)
class Contrast:
    """A question's likeliest programs, and how well each one fits, from 0 to 1."""

    question: str
    programs: Packed
    fit: Floats
    is_certain: bool = False
    """A user gave the program, so its fit is not spurious."""


@dataclass(frozen=True)
class Meanings:
    """What the lexicon makes of one question."""

    meanings: Floats
    """How strongly each word means each module, or nothing. A word's strongest is near 1."""
    roots: Floats
    """The whole question's log-weight for each module as the program's root."""
    rows: Integers
    """Each feature's row in the weights, or -1."""
    slopes: Floats
    """How the log of each meaning moves with its weights."""


@dataclass(frozen=True)
class Lexicon:
    library: Library
    settings: LexiconSettings
    allowed: Flags
    """[parent, argument position, child]: well typed, and not idle."""
    features: dict[str, int]
    """Words and pairs of words, with their rows in the "tags" and "roots" weights."""
    weights: dict[str, Floats]
    """Log-weights, each stacked on its sum of squared gradients."""

    @classmethod
    def blank(cls, library: Library, settings: LexiconSettings, allowed: Flags) -> "Lexicon":
        weights = {
            "tags": np.zeros((2, 0, len(library))),
            "roots": np.zeros((2, 0, len(library))),
            "links": np.zeros((2, 2, *allowed.shape)),
        }
        return cls(library, settings, allowed, {}, weights)

    def frozen(self) -> "Lexicon":
        return replace(self, weights={name: w[: _VALUE + 1] for name, w in self.weights.items()})

    def read(self, question: str) -> Meanings:
        words = self._names.words(question)
        rows = np.array([self.features.get(name, -1) for name in _features(words)])
        terms = np.zeros((len(rows), len(self.library)))
        terms[rows >= 0] = self.weights["tags"][_VALUE, rows[rows >= 0]]
        alone, after, before = terms.reshape(3, len(words), -1)
        logits = alone + _PAIR_WEIGHT * (after + before)
        names = [*map(self._names.named_by, words)]
        for row, named in zip(logits, names, strict=True):
            row[named] += np.log(_SHARED_NAME_ODDS / _UNNAMED_ODDS)
        learned = 1 / (np.exp(-logits.clip(-30, 30)) / _UNNAMED_ODDS + 1 / _MAX_LEARNED_ODDS)
        odds = learned + self._trusted_odds(names)
        slopes = learned / odds * (1 - learned / _MAX_LEARNED_ODDS)
        odds[:, NOTHING] = 0
        scale = 1 + odds.max(1, keepdims=True)
        odds[:, NOTHING] = 1
        roots = _ROOT_WEIGHT * self.weights["roots"][_VALUE, np.unique(rows[rows >= 0])].sum(0)
        return Meanings(odds / scale, roots, rows, slopes)

    def propose(self, parse: Meanings, max_size: int) -> Packed:
        """Return the likeliest programs, best first."""
        return alignment.propose(parse.meanings, parse.roots, self._grammar, _BEAM, max_size)

    def score(self, parse: Meanings, programs: Packed) -> Floats:
        """Return log-weights, comparable among the programs of one question."""
        no_gradient = np.zeros(len(programs)), parse.meanings, self._grammar.weights
        scores = alignment.score(parse.meanings, self._grammar, programs, *no_gradient)
        scores += parse.roots[programs[:, 0]]
        return scores

    def with_features(self, names: Iterable[str]) -> "Lexicon":
        """Return a copy with a row for each of these too, while there is room."""
        features = dict(self.features)
        for name in names:
            if len(features) < _MAX_FEATURES:
                features.setdefault(name, len(features))
        new_rows = [(0, 0), (0, len(features) - len(self.features)), (0, 0)]
        weights = {name: np.pad(self.weights[name], new_rows) for name in ("tags", "roots")}
        weights["links"] = self.weights["links"].copy()
        return replace(self, features=features, weights=weights)

    def learn(self, contrasts: Sequence[Contrast]) -> "Lexicon":
        """Return the lexicon after one pass of AdaGrad on the log of the chance of a fit."""
        questions = (self._names.words(contrast.question) for contrast in contrasts)
        updated = self.with_features(name for words in questions for name in _features(words))
        for start in range(0, len(contrasts), _BATCH):
            updated._step(contrasts[start : start + _BATCH])
        return updated

    def _step(self, contrasts: Sequence[Contrast]) -> None:
        gradients = {name: np.zeros_like(array[_VALUE]) for name, array in self.weights.items()}
        for contrast in contrasts:
            parse, programs = self.read(contrast.question), contrast.programs
            chances = softmax(self.score(parse, programs) / _TEMPERATURE)
            expected_fit = chances @ contrast.fit
            floor = 1e-30 if contrast.is_certain else _SPURIOUS
            pull = chances * (contrast.fit - expected_fit) / (expected_fit + floor)
            ties = np.zeros_like(parse.meanings)
            alignment.score(parse.meanings, self._grammar, programs, pull, ties, gradients["links"])
            known = parse.rows >= 0
            rows = parse.rows[known]
            np.add.at(gradients["tags"], rows, np.tile(ties * parse.slopes, (3, 1))[known])
            gradients["roots"][rows] += np.bincount(programs[:, 0], pull, len(self.library))
        for name, gradient in gradients.items():
            values, squares = self.weights[name]
            squares += gradient**2
            values += _RATE * gradient / np.sqrt(1 + squares)
        del self.__dict__["_grammar"]

    def _trusted_odds(self, names: list[list[int]]) -> Floats:
        """Trust a word, or a pair, that names one module. Learning cannot take this away."""
        odds = np.zeros((len(names), len(self.library)))
        for row, (before, named) in zip(odds, itertools.pairwise([[], *names]), strict=True):
            if len(named) == 1:
                row[named] = _UNIQUE_NAME_ODDS
            elif len(before) > 1 and (both := set(named) & set(before)):
                row[named] = _UNIQUE_NAME_ODDS / 3
                row[list(both)] = _UNIQUE_NAME_ODDS
        return odds

    @cached_property
    def _names(self) -> ModuleNames:
        names = self.library.names if self.settings.name_matching else []
        return ModuleNames(names)

    @cached_property
    def _grammar(self) -> Links:
        arity = np.array(self.library.arity, np.int64)
        rivals = self.allowed.sum(-1, keepdims=True).clip(1)
        # A module needs no word where it has no rival, and hardly one where it ends a branch.
        free = np.maximum(np.where(rivals == 1, 1, _FREE / rivals), _FREE_LEAF * (arity == 0))
        learned = self.weights["links"][_VALUE] * _LINK_WEIGHT
        start = np.stack([free, np.full_like(free, _TIED)]) * self.allowed
        return Links(start * np.exp(learned.clip(-_MAX_LINK, _MAX_LINK)), arity)


def _features(words: list[str]) -> list[str]:
    """Return each word, then each with the word before it, then each with the word after it."""
    pairs = list(itertools.pairwise(["^", *words, "$"]))
    return [*words, *(f"{a} [{b}]" for a, b in pairs[:-1]), *(f"[{a}] {b}" for a, b in pairs[1:])]
