"""Split a question into the words that the models read."""

import re

MAX_WORDS = 100
"""Later words are not read."""


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())[:MAX_WORDS] or [""]
