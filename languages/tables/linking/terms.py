"""Reduce text to the terms by which a question's words are matched to headers and cells."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from progsmith.common.words import tokens

_FUNCTION_WORDS = """
    a an and are as at be been by did do doe does for from had ha has have he her hi his how in into
    is it its many of on or s she than that the their there these they thi this to wa was were what
    when where which who with
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
"""In English, these say nothing about which cell is meant."""

WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_ENDINGS = re.compile(r"(?<=\w{3})(?:ies|ied|y|ing|ed|es|(?<!s)s|e)$|(?<=\d)(?:st|nd|rd|th)$")


@lru_cache(2**18)
def terms(text: str) -> tuple[str, ...]:
    """Signs are left out."""
    return tuple(filter(None, map(term, tokens(text))))


@lru_cache(2**18)
def term(word: str) -> str:
    """Drop accents and endings, so that "cities" is "city". A sign has no term."""
    if not any(map(str.isalnum, word)):
        return ""
    if word in FUNCTION_WORDS:
        return word
    letters = unicodedata.normalize("NFKD", word)
    return _ENDINGS.sub("", "".join(sign for sign in letters if not "\u0300" <= sign <= "\u036f"))


def spaced(words: Iterable[str]) -> str:
    """Join terms, so that one text holds another just if it has all of its terms in a row."""
    return f" {' '.join(words)} "


@lru_cache(2**16)
def name_words(name: str) -> tuple[str, ...]:
    """Split a name such as `UnitPrice`, `cust_nm` or `line1` into its words."""
    return tuple(word for word in tokens(WORD_BREAK.sub(" ", name)) if term(word))


@lru_cache(2**16)
def likeness(asked: str, known: str) -> float:
    """Return 1 for the same term, and a half for a near one: "italian" and "italy", or a slip."""
    if asked == known:
        return 1.0
    if asked[:1] != known[:1] or not (asked.isalpha() and known.isalpha()):
        return 0.0
    shorter = min(len(asked), len(known))
    common = next((at for at in range(shorter) if asked[at] != known[at]), shorter)
    if common >= max(4, shorter - 2) or common == len(known) == 3:
        return 0.5
    may_be_slip = shorter > 4 and abs(len(asked) - len(known)) < 3
    may_be_slip = may_be_slip and len(set(asked) ^ set(known)) < 4
    return 0.5 * (may_be_slip and difflib.SequenceMatcher(None, asked, known).ratio() > 0.8)


def shortened(text: str) -> str:
    """For the encoder, which needs only the gist."""
    return " ".join(text.split()[:6])[:40]


def spoken(name: str) -> str:
    return shortened(" ".join(name_words(name)) or name)
