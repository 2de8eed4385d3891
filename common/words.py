"""Split a question into the words that the models read."""

import re

MAX_WORDS = 100
"""Later words are not read."""

_WORD = re.compile(r"[^\W_]+")


def split_words(text: str, most: int | None = MAX_WORDS) -> list[str]:
    return " ".join(_WORD.findall(text)[:most]).casefold().split(" ")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return where each of `split_words` starts and ends."""
    return [word.span() for word in _WORD.finditer(text)][:MAX_WORDS] or [(0, 0)]
