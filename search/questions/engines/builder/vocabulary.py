"""The row of each word, feature and trait in the score network. A name never loses its row."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from progsmith.models.score_network import FEATURES, TRAIT_NAMES, WORDS, Sentence
from progsmith.search.questions.engines.builder.bound_question import BoundQuestion
from progsmith.search.questions.engines.builder.values import GENERAL_TRAITS

_NEW_WORDS_AT_ONCE = 3 * WORDS // 4  # Leave rows for a run that goes on from this one.


@dataclass(frozen=True)
class Vocabulary:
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
            for side, text in enumerate(pair):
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
