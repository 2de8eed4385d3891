"""Reduce text to the terms by which a question's words are matched to headers and cells."""

import re
import unicodedata
from functools import lru_cache

from progsmith.common.words import tokens

_FUNCTION_WORDS = """
    a an and are as at be been by did do doe does for from had ha has have he her hi his how in into
    is it its many of on or s she than that the their there these they thi this to wa was were what
    when where which who with
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
"""In English, these say nothing about which cell is meant."""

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
