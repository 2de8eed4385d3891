"""A question as the builder sees it: its words and mentions, and their rows in the networks."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats
from progsmith.common.parallel import Parallel
from progsmith.common.words import tokens
from progsmith.languages.library import Library
from progsmith.languages.mentions import MAX_MENTIONS, Question
from progsmith.languages.program import Bound
from progsmith.models.encoder import Vectors
from progsmith.models.scores import FEATURES, TRAIT_NAMES, WORDS, Sentence
from progsmith.search.questions.answering.turns import Earlier
from progsmith.search.questions.engines.builder.likeness import compare
from progsmith.search.questions.engines.builder.scoring import NONE, Heads
from progsmith.search.questions.engines.builder.values import GENERAL_TRAITS

_CHUNK = 256
_SHORTEST_STEM = 4
_PART_OF_A_NAME = 0.5
_INSIDE = "inside a longer mention"
_NEW_WORDS_AT_ONCE = 3 * WORDS // 4  # Leave rows for a run that goes on from this one.


@dataclass(frozen=True)
class BoundQuestion:
    text: str
    words: Sequence[str]
    named: NDArray[np.float16]
    """[word, module]: 1 where a phrase is the module's whole name, and less for a part of it."""
    bound: Sequence[Bound]
    """A module for each mention."""
    covers: NDArray[np.float16]
    """[mention, word]: 1 for its own words, and less for one that is only like its name."""
    topics: NDArray[np.int64]
    """For each mention, the first one of its topic."""
    feature_names: Sequence[str]
    features: NDArray[np.float16]
    texts: Sequence[tuple[str, ...]]
    """Each mention's name, example and owner."""
    promises: Floats
    word_vectors: Vectors
    text_vectors: Mapping[str, Vectors] = field(default_factory=dict)
    earlier: Earlier | None = None
    """What it goes on from, if it is a follow-up."""

    def words_to_compare(self) -> Iterable[str]:
        return (*self.words, *(word for name, *_ in self.texts for word in tokens(name)))

    def with_vectors(self, of_words: Vectors, of_texts: Mapping[str, Vectors]) -> "BoundQuestion":
        """A mention that has no words gets, in part, the word that is most like its name."""
        likeness = compare(self.words, self.texts, self.covers, of_texts)
        question = replace(
            self,
            covers=likeness.covers,
            feature_names=[*self.feature_names, *likeness.features],
            features=np.column_stack([self.features, *likeness.features.values()]).astype(
                np.float16
            ),
            promises=self.promises + likeness.promises,
        ).likeliest()
        named = {text: of_texts[text] for pair in question.texts for text in pair if text}
        return replace(question, word_vectors=of_words, text_vectors=named)

    def with_mentions(self, leaves: Sequence[Bound]) -> "BoundQuestion":
        """Add some of which nothing is known."""
        rows, count = ((0, len(leaves)), (0, 0)), len(self.bound)
        return replace(
            self,
            bound=[*self.bound, *leaves],
            covers=np.pad(self.covers, rows),
            topics=np.append(self.topics, np.arange(count, count + len(leaves))),
            features=np.pad(self.features, rows),
            texts=[*self.texts, *[("", "", "")] * len(leaves)],
            promises=np.pad(self.promises, rows[0]),
        )

    def likeliest(self) -> "BoundQuestion":
        """Return it with no more mentions than the search can hold."""
        kept = np.sort(np.argsort(-self.promises, kind="stable")[:MAX_MENTIONS])
        _, firsts, topics = np.unique(self.topics[kept], return_index=True, return_inverse=True)
        return replace(
            self,
            bound=[self.bound[at] for at in kept],
            covers=self.covers[kept],
            topics=firsts[topics],
            features=self.features[kept],
            texts=[self.texts[at] for at in kept],
            promises=self.promises[kept],
        )

    def gist(self) -> NDArray[np.float32]:
        """The mean vector of the words that name nothing: alike for questions of one shape."""
        weights = 1 - 0.9 * (self.covers == 1).any(0).astype(np.float32)
        gist: NDArray[np.float32] = weights @ self.word_vectors.astype(np.float32)
        return gist / max(np.linalg.norm(gist), np.float32(1e-6))

    def heads(self, library: Library) -> Heads:
        none = np.zeros((len(library), len(self.words)), bool)
        covers = np.concatenate([none, self.covers > 0])
        return Heads(
            np.array([*range(len(library)), *self.bound], np.int64),
            covers,
            np.where(covers.any(1), covers.argmax(1), NONE),
            np.concatenate([np.zeros(len(library), np.int64), 1 << self.topics]),
        )


def bind_all(
    library: Library, asked: Sequence[tuple[str, Any]], workers: Parallel
) -> list[BoundQuestion]:
    """Questions about one input go to a worker together, so that it is sent and prepared once."""
    places, work = first_places(item for _, item in asked), partial(_bind_each, library)
    return workers.map(work, asked, lambda pair: places[id(pair[1])], chunk=_CHUNK)


def first_places(items: Iterable[Any]) -> dict[int, int]:
    """Number the different inputs, by their ids."""
    return {key: at for at, key in enumerate(dict.fromkeys(map(id, items)))}


def _bind_each(library: Library, asked: Sequence[tuple[str, Any]]) -> list[BoundQuestion]:
    return [bind(library, text, item) for text, item in asked]


def bind(library: Library, text: str, item: Any) -> BoundQuestion:
    """With no input, nothing is mentioned."""
    question = Question(text)
    binders = [] if item is None else library.bound
    found = [(at, mention) for at in binders for mention in library[at].mentions(item, question)]
    promises = np.array([m.promise or 2.0 * bool(m.words) for _, m in found])
    likeliest = np.sort(np.argsort(-promises, kind="stable")[: 2 * MAX_MENTIONS])
    found = [found[at] for at in likeliest]
    words = question.words or [""]
    covers, firsts = np.zeros((len(found), len(words)), np.float16), dict[Any, int]()
    for row, (_, mention) in zip(covers, found, strict=True):
        row[list(mention.words)] = True
    topics = [
        at if mention.topic is None else firsts.setdefault(mention.topic, at)
        for at, (_, mention) in enumerate(found)
    ]
    spans = [frozenset(mention.words) for _, mention in found]
    known = [
        {_INSIDE: bool(span) and any(span < other for other in spans), **mention.features}
        for span, (_, mention) in zip(spans, found, strict=True)
    ]
    names = [*dict.fromkeys(name for row in known for name in row)]
    features = [[row.get(name, 0) for name in names] for row in known]
    return BoundQuestion(
        text,
        words,
        _named(library, words),
        [Bound(module, mention.choice) for module, mention in found],
        covers,
        np.array(topics, np.int64),
        names,
        np.array(features, np.float16).reshape(len(found), len(names)),
        [tuple(" ".join(text.split()) for text in (m.name, m.example, m.owner)) for _, m in found],
        promises[likeliest],
        np.zeros((len(words), 1), np.float16),
    )


def _named(library: Library, words: Sequence[str]) -> NDArray[np.float16]:
    named = np.zeros((len(words), len(library)), np.float16)
    names = tuple((m.name, *m.synonyms) if not m.bind else () for m in library.modules)
    phrases_with = _phrases_with(names)
    for at, word in enumerate(words):
        for module, phrase in phrases_with(word):
            there = words[at : at + len(phrase)]
            if len(there) == len(phrase) and all(map(_begins_like, there, phrase)):
                named[at, module] = 1
            elif len(word) > 2 and not named[at, module]:
                named[at, module] = _PART_OF_A_NAME
    return named


@lru_cache(4)
def _phrases_with(
    names: tuple[tuple[str, ...], ...],
) -> Callable[[str], list[tuple[int, list[str]]]]:
    """Return what finds the names that hold a word. where[town=Oslo] is named by its value."""
    phrases = [
        (module, tokens(name.partition("[")[2].rpartition("=")[2] or name))
        for module, synonyms in enumerate(names)
        for name in synonyms
    ]

    @lru_cache(2**16)
    def find(word: str) -> list[tuple[int, list[str]]]:
        return [pair for pair in phrases if any(_begins_like(word, part) for part in pair[1])]

    return find


def _begins_like(word: str, name: str) -> bool:
    """As "cities" does "city", and "border" does "borders"."""
    if min(len(word), len(name)) < _SHORTEST_STEM:
        return word in (name, name + "s")
    stem = name[:-1] if len(name) > _SHORTEST_STEM or name[-1] == "y" else name
    return word.startswith(stem) and len(word) <= len(name) + 4


@dataclass(frozen=True)
class Vocabulary:
    """The row of each word, feature and trait in the score network. A name never loses its row."""

    words: Mapping[str, int] = field(default_factory=dict)
    features: Mapping[str, int] = field(default_factory=dict)
    traits: Mapping[str, int] = field(default_factory=lambda: _extended({}, GENERAL_TRAITS))

    def with_questions(self, questions: Sequence[BoundQuestion]) -> "Vocabulary":
        words = Counter(word for question in questions for word in question.words)
        commonest = (word for word, _ in words.most_common(_NEW_WORDS_AT_ONCE))
        features = {name for question in questions for name in question.feature_names}
        return replace(
            self,
            words=_extended(self.words, commonest, WORDS),
            features=_extended(self.features, sorted(features), FEATURES),
        )

    def with_traits(self, traits: Iterable[str]) -> "Vocabulary":
        return replace(self, traits=_extended(self.traits, sorted(traits)))

    def sentence(self, question: BoundQuestion, matches_names: bool) -> Sentence:
        features = np.zeros((len(question.bound), FEATURES), np.float32)
        features[:, [self.features.get(n, 0) for n in question.feature_names]] = question.features
        features[:, 0] = 0
        texts = np.zeros((len(question.bound), 2, question.word_vectors.shape[1]), np.float16)
        for at, pair in enumerate(question.texts):
            for side, text in enumerate(pair[:2]):
                if text in question.text_vectors:
                    texts[at, side] = question.text_vectors[text]
        return Sentence(
            np.array([self.words.get(word, 0) for word in question.words], np.int64),
            question.word_vectors,
            question.named * matches_names,
            np.array(question.bound, np.int64),
            question.covers,
            features,
            texts,
            question.topics,
        )


def _extended(
    rows: Mapping[str, int], names: Iterable[str], most: int = TRAIT_NAMES
) -> dict[str, int]:
    extended = dict(rows)
    for name in names:
        if len(extended) + 1 < most:
            extended.setdefault(name, len(extended) + 1)
    return extended
