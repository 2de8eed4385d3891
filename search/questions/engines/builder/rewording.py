"""Put other words in place of those that name things, so that learning does not lean on spelling.

The other words are the encoder's nearest among those of the training questions.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from progsmith.common.words import tokens, word_spans
from progsmith.models.encoder import Vectors
from progsmith.search.questions.engines.builder.bound_question import BoundQuestion
from progsmith.search.questions.engines.builder.likeness import units

_NEAREST, _LEAST_COSINE, _STEM = 4, 0.52, 4
_MOST_WORDS, _MOST_REPLACED = 8000, 2


def vocabulary_of(questions: Sequence[BoundQuestion]) -> list[str]:
    """A word that only one question has may be a slip."""
    counts = Counter(word for question in questions for word in dict.fromkeys(question.words))
    common = (word for word, count in counts.most_common(_MOST_WORDS) if count > 1)
    return [word for word in common if word.isalpha() and len(word) > 2]


class Rewording:
    def __init__(self, words: Sequence[str], vectors: Mapping[str, Vectors]) -> None:
        self._words, self._units = words, units(words, vectors)
        self._places = {word: at for at, word in enumerate(words)}
        self._nearest: dict[str, list[str]] = {}

    def of(self, question: BoundQuestion, rng: np.random.Generator) -> str | None:
        """A word that is in a value, or that names a module, stays. No new word is in a name."""
        is_named = np.array([bool(name) for name, *_ in question.texts], bool)
        stems = {word[:_STEM] for name, *_ in question.texts for word in tokens(name)}
        is_free = (question.covers[is_named] == 1).any(0) & ~question.named.any(1)
        is_free &= ~question.covers[~is_named].any(0)
        options = {}
        for word in (question.words[at] for at in np.flatnonzero(is_free).tolist()):
            if others := [other for other in self._like(word) if other[:_STEM] not in stems]:
                options[word] = others[rng.integers(len(others))]
        chosen = {str(word): options[word] for word in rng.permutation([*options])[:_MOST_REPLACED]}
        text = question.text
        for word, (start, end) in reversed([*zip(question.words, word_spans(text), strict=False)]):
            text = text[:start] + chosen[word] + text[end:] if word in chosen else text
        return text if chosen else None

    def _like(self, word: str) -> list[str]:
        if word in self._places and word not in self._nearest:
            cosines = self._units @ self._units[self._places[word]]
            near = np.flatnonzero(cosines > _LEAST_COSINE)
            others = (self._words[at] for at in near[np.argsort(-cosines[near], kind="stable")])
            self._nearest[word] = [other for other in others if other[:3] != word[:3]][:_NEAREST]
        return self._nearest.get(word, [])
