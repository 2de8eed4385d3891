"""A question beside a reading of it, as the reranker reads them."""

from collections.abc import Sequence
from typing import Any

LAYERS = 3  # In the same time, more passes through three do better than fewer through six.
MAX_TOKENS, PER_TOKEN = 110, 0.3
_STEM = 4

Pair = tuple[str, str]
"""A question, and a reading of it."""
Lesson = Sequence[Pair]
"""The right reading, and then some wrong ones."""


def in_both(encoding: Any) -> list[bool]:
    stems = [token.lstrip("#Ġ▁").lower()[:_STEM] for token in encoding.tokens]
    placed = [*zip(stems, encoding.sequence_ids, strict=True)]
    found = {(stem, side) for stem, side in placed if stem.isalnum()}
    return [side is not None and (stem, 1 - side) in found for stem, side in placed]
