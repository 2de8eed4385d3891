"""Find the numbers, periods and quoted text of a question."""

import math
import re
from collections.abc import Iterator, Set

from progsmith.data.numerals import IN_TABLE_QUESTIONS, value_of
from progsmith.languages.mentions import Mention, Question
from progsmith.languages.module import Undefined
from progsmith.languages.tables.periods import periods_in, span_of

_PROMISE = 4.0
_QUOTED = re.compile(
    r"""(?<!\w)(?:["\u201c]([^"\u201d]+)["\u201d]|['\u2018](.+?)['\u2019])(?!\w)"""
)
_MARKED = re.compile(r"(?<=\w )([^\W\d_]|[A-Z]\w+)(?![\w'])")
"""A single letter or a capitalised word, which may be meant as text although it has no quotes."""


def numbers(question: Question) -> Iterator[Mention]:
    """Those in digits come first."""
    finds = re.finditer(IN_TABLE_QUESTIONS, question.text)
    for found in sorted(finds, key=lambda found: found[0][0].isalpha()):
        if words := question.words_between(*found.span()):
            value, ending = value_of(found), question.words[words[0]][-2:]
            features = {
                "spelt": found[0][0].isalpha(),
                "ordinal": ending in ("st", "nd", "rd", "th") and not found["words"],
                "year": 1500 < value < 2100 and len(words) == 1,
                "size": math.log10(1 + abs(value)) / 4,
            }
            choice = int(value) if value % 1 == 0 else value
            yield Mention(choice, words, features=features, promise=_PROMISE)


def periods(question: Question) -> Iterator[Mention]:
    for written, start, end in periods_in(question.text):
        try:
            span = span_of(written)
        except Undefined:
            continue
        features = {"year": written.isdigit(), "recurs": bool(span.of), "relative": " " in written}
        if words := question.words_between(start, end):
            yield Mention(written, words, features=features, promise=_PROMISE)


def texts(question: Question, known: Set[int]) -> Iterator[Mention]:
    """The `known` words are whole cells or names, so need quotes to be taken for part of a cell."""
    quoted = [*_QUOTED.finditer(question.text)]
    for found in quoted or _MARKED.finditer(question.text):
        text = found[found.lastindex or 0].strip("% ")
        words = question.words_between(*found.span())
        is_article = question.text[found.start() :].startswith("a ")
        is_known = known >= set(words)
        if text and words and (quoted or (not is_article and (len(text) == 1 or not is_known))):
            features = {"quoted": bool(quoted), "one letter": len(text) == 1, "known": is_known}
            yield Mention(text, words, features=features, promise=1 + bool(quoted))
