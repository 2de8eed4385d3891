"""The row of each word, feature and trait in the score network. A name never loses its row."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from progsmith.models.scores import FEATURES, TRAIT_NAMES, WORDS, Sentence
from progsmith.models.settings import BuilderSettings
from progsmith.search.questions.building.reading import Reading
from progsmith.search.questions.building.values import GENERAL_TRAITS

_NEW_WORDS_AT_ONCE = 3 * WORDS // 4  # Leave rows for a run that goes on from this one.


@dataclass(frozen=True)
class Vocabulary:
    words: Mapping[str, int] = field(default_factory=dict)
    features: Mapping[str, int] = field(default_factory=dict)
    traits: Mapping[str, int] = field(default_factory=lambda: _extended({}, GENERAL_TRAITS))

    def with_readings(self, readings: Sequence[Reading]) -> "Vocabulary":
        words = Counter(word for own in readings for word in own.words)
        commonest = (word for word, _ in words.most_common(_NEW_WORDS_AT_ONCE))
        features = {name for own in readings for name in own.feature_names}
        return replace(
            self,
            words=_extended(self.words, commonest, WORDS),
            features=_extended(self.features, sorted(features), FEATURES),
        )

    def with_traits(self, traits: Iterable[str]) -> "Vocabulary":
        return replace(self, traits=_extended(self.traits, sorted(traits)))

    def sentence(self, reading: Reading, settings: BuilderSettings) -> Sentence:
        features = np.zeros((len(reading.bound), FEATURES), np.float32)
        features[:, [self.features.get(n, 0) for n in reading.feature_names]] = reading.features
        features[:, 0] = 0
        texts = np.zeros((len(reading.bound), 2, reading.word_vectors.shape[1]), np.float16)
        for at, pair in enumerate(reading.texts):
            for side, text in enumerate(pair):
                if text in reading.text_vectors:
                    texts[at, side] = reading.text_vectors[text]
        return Sentence(
            np.array([self.words.get(word, 0) for word in reading.words], np.int64),
            reading.word_vectors,
            reading.named * settings.name_matching,
            np.array(reading.bound, np.int64),
            reading.covers,
            features,
            texts,
            reading.topics,
        )


def _extended(
    rows: Mapping[str, int], names: Iterable[str], most: int = TRAIT_NAMES
) -> dict[str, int]:
    extended = dict(rows)
    for name in names:
        if len(extended) + 1 < most:
            extended.setdefault(name, len(extended) + 1)
    return extended
