"""A small language with a bound leaf and a module of three arguments, under random scores."""

from typing import NewType

import numpy as np
import pytest

import progsmith
from progsmith.jobs.questions.languages import new_library
from progsmith.jobs.questions.settings import new_settings
from progsmith.models.scores import DISTANCES, Scores
from progsmith.search.questions.engines.builder.bound_question import Vocabulary, bind
from progsmith.search.questions.engines.builder.forest import Forest
from progsmith.search.questions.engines.builder.values import Values

Pile, Some, Limit = NewType("Pile", tuple), NewType("Some", frozenset), NewType("Limit", int)
QUESTION, PILE = "count the odd ones between 2 and 8", (1, 2, 3, 5, 8, 13)

language = progsmith.Language("piles", input=Pile, answers=[int])


def numbers(pile, question):
    for number in question.numbers():
        yield progsmith.Mention(number.choice, number.words, topic="numbers")


@language.module(bind=numbers)
def limit(*, value) -> Limit:
    return value


@language.module
def everything(pile: Pile) -> Some:
    return frozenset(pile)


@language.module
def odd(some: Some) -> Some:
    return frozenset(n for n in some if n % 2)


@language.module
def between(low: Limit, high: Limit, some: Some) -> Some | None:
    return frozenset(n for n in some if low <= n <= high) if low < high else None


@language.module
def without(some: Some, others: Some) -> Some:
    return some - others


@language.module
def count(some: Some) -> int:
    return len(some)


@language.module
def total(some: Some) -> int:
    return sum(some)


@pytest.fixture(scope="session")
def piles():
    return new_library(language, {}, new_settings(language, "graph", {}))


@pytest.fixture(scope="session")
def question(piles):
    return bind(piles, QUESTION, PILE)


@pytest.fixture(scope="session")
def random_scores(piles, question):
    def make(seed):
        modules, slots, words = len(piles), piles.slots, len(question.words)
        heads, rng = modules + len(question.bound), np.random.default_rng(seed)
        shapes = [(heads, 1 + words), (modules, slots, heads), (modules, slots + 1, 8)]
        shapes += [(modules, slots + 1, DISTANCES), (modules, modules), (words,), (words,)]
        scores = Scores(*(rng.normal(size=shape).astype(np.float32) for shape in shapes))
        scores.traits[..., 0] = 0
        scores.ties[modules:] = scores.ties[modules:, :1]
        return scores

    return make


@pytest.fixture(scope="session")
def forest_with(piles, question):
    traits = Vocabulary().with_traits(["several", "pair", "single", "whole"]).traits
    return lambda scores: Forest(question, scores, Values(piles, PILE, traits))
