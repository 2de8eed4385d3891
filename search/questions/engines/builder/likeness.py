"""How like a question's words are to the names of its mentions, as "vocalist" is to `singer`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats
from progsmith.common.words import tokens
from progsmith.models.encoder import Vectors

_UNRELATED = 0.35  # The cosine that most pairs of words stay below.
_WORTH_A_GUESS, _MOST_GUESSED = 0.1, 0.9


class Likeness(NamedTuple):
    features: dict[str, Floats]
    covers: NDArray[np.float16]
    promises: Floats


def compare(
    words: Sequence[str],
    texts: Sequence[tuple[str, ...]],
    covers: NDArray[Any],
    vectors: Mapping[str, Vectors],
) -> Likeness:
    """Each word is encoded alone, since a name has no context either."""
    names, owners = [name for name, _, _ in texts], [owner for _, _, owner in texts]
    named = [at for at, name in enumerate(names) if tokens(name)]
    if not named or not words[0]:
        return Likeness({}, covers, np.zeros(len(names)))
    asked = units(words, vectors)
    whole, owned = _likenesses(names, asked, vectors), _likenesses(owners, asked, vectors)
    parts = {word: at for at, word in enumerate({w: 0 for name in names for w in tokens(name)})}
    nearest = _scaled(units([*parts], vectors) @ asked.T).max(1)
    shares = [[nearest[parts[word]] for word in tokens(name)] or [0.0] for name in names]

    is_free = ~covers.any(0)
    free = whole * np.where(is_free, 1, 0.5)
    rows, guesses = np.arange(len(names)), free.argmax(1)
    guessed = free[rows, guesses]
    has_words = covers.any(1)
    features = {
        "like a word": whole.max(1),
        "like its own words": (whole * covers).max(1),
        "like a free word": (whole * is_free).max(1),
        "likest to its word": (whole[rows, guesses] >= whole.max(0)[guesses]) & (guessed > 0),
        "less like its word than another": whole.max(0)[guesses] - whole[rows, guesses],
        "name's words are like some": np.array([sum(share) / len(share) for share in shares]),
        "a word of its name is like none": np.array([1 - min(share) for share in shares]),
        "guessed": ~has_words & (guessed > _WORTH_A_GUESS),
    }
    is_named = np.isin(rows, named)
    features = {name: values * is_named for name, values in features.items()}
    if any(owners):
        features["owner is like a word"] = owned.max(1)
        features["owner is like a free word"] = (owned * is_free).max(1)
        features["owner is likest to a word"] = (owned * (owned >= owned.max(0))).max(1)
    covers = covers.copy()
    covers[rows, guesses] += features["guessed"] * np.minimum(guessed, _MOST_GUESSED)
    return Likeness(features, covers, 3 * guessed * ~has_words + (owned * is_free).max(1))


def _likenesses(
    texts: Sequence[str], asked: NDArray[np.float32], vectors: Mapping[str, Vectors]
) -> Floats:
    """[text, word]."""
    found, given = np.zeros((len(texts), len(asked))), [at for at, text in enumerate(texts) if text]
    if given:
        found[given] = _scaled(units([texts[at] for at in given], vectors) @ asked.T)
    return found


def units(texts: Sequence[str], vectors: Mapping[str, Vectors]) -> NDArray[np.float32]:
    stacked = np.array([vectors[text] for text in texts], np.float32)
    return np.asarray(stacked / np.linalg.norm(stacked, axis=1, keepdims=True).clip(1e-6))


def _scaled(cosines: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(((cosines - _UNRELATED) / (1 - _UNRELATED)).clip(0))
