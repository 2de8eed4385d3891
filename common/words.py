"""Split a question into the words that the models read."""

import re
from unicodedata import category

MAX_WORDS = 100
"""Later words are not read."""

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words."""
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
"""Accents, and Indic scripts, whose vowels `\\w` leaves out."""
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+"
    r"|[+*/<>=%#$€£^\u00d7÷\u2212≠≤≥]|(?<![^\W\d_])-|-(?![^\W\d_])"
)
_TOKEN_OR_SIGN = re.compile(
    rf"{_TOKEN.pattern}|&|!(?==)|\((?=-?\w*\d)|(?<=\d)\)|(?<=\d)[.,:](?=\d)|(?P<other>\S)"
)
"""The models need not read the brackets of a sum, but they do make another question."""
_SYMBOLS = ("Sm", "Sc", "So")


def split_words(text: str, most: int | None = MAX_WORDS) -> list[str]:
    return " ".join(_TOKEN.findall(text)[:most]).casefold().split(" ")


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return where each of `split_words` starts and ends."""
    return [word.span() for word in _TOKEN.finditer(text)][:MAX_WORDS] or [(0, 0)]


def wording(question: str) -> str:
    """Letter case, spacing and punctuation do not make another question. Signs do."""
    found = _TOKEN_OR_SIGN.finditer(question)
    kept = (token[0] for token in found if not token["other"] or category(token[0]) in _SYMBOLS)
    return " ".join(kept).casefold()


def tokens(text: str) -> list[str]:
    """Split into words, signs, and the characters of a script that has no spaces.

    A hyphen between two letters is no sign.
    """
    return [token.casefold() for token in _TOKEN.findall(text)]
