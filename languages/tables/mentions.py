"""Find the columns, cells and numbers that a question about a table may mean."""

import difflib
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

from progsmith.common.words import tokens
from progsmith.data.dates import find_date
from progsmith.data.numerals import IN_TABLE_QUESTIONS, WORDS, value_of
from progsmith.languages.mentions import Mention, Question
from progsmith.languages.tables.column import Column
from progsmith.languages.tables.table import Table
from progsmith.languages.tables.terms import FUNCTION_WORDS, term, terms

_COLUMNS, _CELLS, _UNMENTIONED_CELLS = 20, 14, 8


@dataclass(frozen=True)
class Phrase:
    """Some terms of the question, and the texts of one column that hold them."""

    column: Column
    start: int
    end: int
    codes: frozenset[int]


@lru_cache(1)  # Each module asks in turn.
def linked(table: Table, question: Question) -> "Links":
    return Links(table, question)


class Links:
    def __init__(self, table: Table, question: Question) -> None:
        self._table, self._question = table, question
        self._words = [at for at, word in enumerate(question.words) if term(word)]
        """The word of each term."""
        self._written = [term(question.words[at]) for at in self._words]
        self._content = [pair for pair in enumerate(self._written) if pair[1] not in FUNCTION_WORDS]
        spelt = ((n, WORDS.get(question.words[at])) for n, at in enumerate(self._words))
        self._content += [(at, str(number)) for at, number in spelt if number is not None]

    def columns(self, how: str = "") -> Iterator[Mention]:
        """Yield each column, or each that can be read in this way, such as "dates"."""
        for column, mention in self._columns:
            read = getattr(column, how) if how else column
            if read is not None:
                yield replace(mention, features={**mention.features, **read.profile})

    def column_pairs(self) -> Iterator[Mention]:
        """Yield columns that may be subtracted: both are named, or they are like From and To."""
        order = [*self._table.columns]
        for (one, first), (other, second) in itertools.combinations(self._columns, 2):
            if not ((one.dates and other.dates) or (one.numbers and other.numbers)):
                continue
            are_adjacent = abs(order.index(one.name) - order.index(other.name)) == 1
            are_times = all(map(_holds_times, (one, other)))
            are_named = first.features["only header"] and second.features["only header"]
            if are_named or (are_adjacent and are_times):
                features = {"adjacent": are_adjacent, "times": are_times, "named": are_named}
                words = sorted({*first.words, *second.words})
                yield Mention((one.name, other.name), words, features=features)

    def cells(self, whole: bool) -> Iterator[Mention]:
        """Yield whole cells, or else phrases that several different cells contain."""
        return (mention for is_whole, mention in self._cells if is_whole == whole)

    def numbers(self) -> Iterator[Mention]:
        """Those in digits come first."""
        question, finds = self._question, re.finditer(IN_TABLE_QUESTIONS, self._question.text)
        for found in sorted(finds, key=lambda found: found[0][0].isalpha()):
            if words := question.words_between(*found.span()):
                value, ending = value_of(found), question.words[words[0]][-2:]
                features = {
                    "spelt": found[0][0].isalpha(),
                    "ordinal": ending in ("st", "nd", "rd", "th") and not found["words"],
                    "year": 1500 < value < 2100 and len(words) == 1,
                    "size": math.log10(1 + abs(value)) / 4,
                }
                yield Mention(int(value) if value % 1 == 0 else value, words, features=features)

    def dates(self) -> Iterator[Mention]:
        text, done = self._question.text.lower(), 0
        while found := find_date(text[done:]):
            date, (start, end) = found[0].settled(), found[1]
            words, done = self._question.words_between(done + start, done + end), done + end
            if words and not math.isnan(date.days()):
                yield Mention(f"{date.year or '-'}-{date.month:02}-{date.day:02}", words)

    @cached_property
    def _columns(self) -> list[tuple[Column, Mention]]:
        columns = list(self._table.columns.values())
        matches = [*self._headers.values()]
        claims = Counter(at for words, _ in matches for at in words)
        best = {at: max(share for words, share in matches if at in words) for at in claims}
        with_cells = Counter(m.topic for _, m in self._cells if m.words)
        named = (c for c in columns if not (c.numbers or c.dates) and len(c.texts) > 1)
        subject = max(
            named, key=lambda column: len(column.texts) > 0.7 * column.length, default=None
        )
        found = []
        for at, (column, (words, share)) in enumerate(zip(columns, matches, strict=True)):
            features = {
                "header matched": bool(words),
                "header share": share,
                "whole header": share == 1,
                "best header": any(best[word] == share for word in words),
                "only header": any(claims[word] == 1 for word in words),
                "first column": at == 0,
                "second column": at == 1,
                "last column": at == len(columns) - 1,
                "position": at / len(columns),
                "subject": column is subject,
                "has matched cell": with_cells[column.name] > 0,
                "has matched cells": with_cells[column.name] > 1,
                "of numbers": column.numbers is not None,
                "of dates": column.dates is not None,
            }
            blanks = zip(column.texts, column.is_blank, strict=True)
            example = next((text for text, is_blank in blanks if not is_blank), "")
            texts = {"name": _shortened(column.name), "example": _shortened(example)}
            mention = Mention(column.name, words, features=features, topic=column.name, **texts)
            found.append((column, mention))
        likeliest = sorted(found, key=lambda pair: not (pair[1].words or with_cells[pair[0].name]))
        return likeliest[:_COLUMNS]

    @cached_property
    def _headers(self) -> dict[str, tuple[list[int], float]]:
        return {name: self._header_match(column) for name, column in self._table.columns.items()}

    def _header_match(self, column: Column) -> tuple[list[int], float]:
        """Return the words that match a header, and the share of the header that they match."""
        header = set(terms(column.name))
        header = header - FUNCTION_WORDS or header
        matched: dict[str, tuple[float, int]] = {}
        for wanted in header:
            for at, word in self._content:
                if word[0] == wanted[0] and (likeness := _likeness(word, wanted)):
                    matched[wanted] = max(matched.get(wanted, (0.0, 0)), (likeness, -at))
        words = sorted({self._words[-at] for _, at in matched.values()})
        return words, sum(likeness for likeness, _ in matched.values()) / max(len(header), 1)

    @cached_property
    def _cells(self) -> list[tuple[bool, Mention]]:
        phrases = [p for column in self._table.columns.values() for p in self._phrases(column)]
        found = [pair for phrase in phrases for pair in self._mentions_of(phrase, phrases)]
        found.sort(key=lambda pair: -_promise(pair[1]))
        del found[_CELLS:]
        known = {mention.choice for _, mention in found}
        others = (pair for pair in self._categories() if pair[1].choice not in known)
        found += sorted(others, key=lambda pair: -pair[1].features["rows"])[:_UNMENTIONED_CELLS]
        return found

    @cached_property
    def _terms(self) -> list[str]:
        """The question's terms. Each that the table lacks is respelt as a near one that it has."""
        known = {word for column in self._table.columns.values() for word in column.holders}
        headers = {word for name in self._table.columns for word in terms(name)}
        respelt = []
        for at, word in zip(self._words, self._written, strict=True):
            if word not in known and word not in headers and word not in FUNCTION_WORDS:
                number = str(WORDS.get(self._question.words[at]))
                alike = sorted(other for other in known if other[0] == word[0])
                near = max(alike, key=partial(_likeness, word), default="")
                word = number if number in known else near if _likeness(word, near) else word
            respelt.append(word)
        return respelt

    def _phrases(self, column: Column) -> Iterator[Phrase]:
        """Yield the longest phrases that each set of the column's texts holds."""
        asked, holders = self._terms, defaultdict[tuple[int, int], set[int]](set)
        for start, word in enumerate(asked):
            for code, at in column.holders.get(word, ()):
                cell, end = column.terms[code], start
                for expected, found in zip(asked[start:], cell[at:], strict=False):
                    if expected != found:
                        break
                    end += 1
                    if end - start == len(cell) or self._stands_alone(start, end, at):
                        holders[start, end].add(code)
        for (start, end), codes in holders.items():
            if not any(
                codes == others and first <= start and end <= last and last - first > end - start
                for (first, last), others in holders.items()
            ):
                yield Phrase(column, start, end, frozenset(codes))

    def _stands_alone(self, start: int, end: int, place_in_cell: int) -> bool:
        first, last = self._terms[start], self._terms[end - 1]
        if end - start == 1 and len(first) < 2 + first.isdigit() and first.isascii():
            return not place_in_cell and first not in FUNCTION_WORDS
        return first not in FUNCTION_WORDS and last not in FUNCTION_WORDS

    def _mentions_of(
        self, phrase: Phrase, rivals: Sequence[Phrase]
    ) -> Iterator[tuple[bool, Mention]]:
        column, span = phrase.column, slice(phrase.start, phrase.end)
        asked, length = self._terms[span], phrase.end - phrase.start
        around = [p for p in rivals if p.start <= phrase.start and phrase.end <= p.end]
        longer = [p for p in around if p.end - p.start > length]
        words = self._words[span]
        shared = {
            "cell": True,
            "terms": min(length, 4) / 2,
            "in a longer match": bool(longer),
            "in a longer match here": any(p.column is column for p in longer),
            "in other columns": len(around) - len(longer) > 1,
            "respelt": asked != self._written[span],
            "digits": all(map(str.isdigit, asked)),
            "function words": FUNCTION_WORDS.issuperset(asked),
            "also a header": any(set(asked) <= set(terms(name)) for name in self._table.columns),
        }
        header, _ = self._headers[column.name]
        shared["beside header"] = any(words[0] - 2 <= at <= words[-1] + 2 for at in header)
        shared["header elsewhere"] = bool(set(header) - set(words))
        codes = sorted(phrase.codes)
        whole = [code for code in codes if len(column.terms[code]) == length]
        signed = {
            c: at for c in whole for at in self._question.places(column.texts[c]) if words[0] in at
        }
        for code in ([*signed] or whole or codes[: len(codes) == 1])[:2]:
            features = (
                shared | self._extent(column, [code], length) | {"one of several": len(codes) > 1}
            )
            place = signed.get(code, words)
            choice = column.name, column.texts[code]
            yield True, Mention(choice, place, features=features, topic=column.name)
        if len(codes) > 1:
            features = shared | self._extent(column, codes, length) | {"one is whole": bool(whole)}
            choice = column.name, _as_written(column.texts[codes[0]], asked)
            yield False, Mention(choice, words, features=features, topic=column.name)

    def _extent(self, column: Column, codes: Sequence[int], length: int) -> dict[str, float]:
        rows = sum(column.counts[code] for code in codes)
        share = sum(length / max(len(column.terms[code]), 1) for code in codes) / len(codes)
        return {
            "cell share": share,
            "whole cell": share == 1,
            "one row": rows == 1,
            "rows": rows / column.length,
        }

    def _categories(self) -> Iterator[tuple[bool, Mention]]:
        """A question may mean a common value, such as "W" or "Home", without naming it."""
        for column in self._table.columns.values():
            for initial in column.categories:
                codes = sorted({code for code, _ in column.holders[initial]})
                text = column.texts[codes[0]]
                text = _as_written(text, [initial]) if codes[1:] else text
                features = {
                    "cell": True,
                    "rows": sum(column.counts[code] for code in codes) / column.length,
                    "initial in question": any(word[0] == initial[0] for _, word in self._content),
                }
                choice, name = (column.name, text), _shortened(text)
                mention = Mention(choice, features=features, topic=column.name, name=name)
                yield not codes[1:], mention


def _holds_times(column: Column) -> bool:
    return bool(column.dates or (column.numbers and column.numbers.profile["years"]))


def _promise(mention: Mention) -> float:
    has = mention.features
    return has["terms"] + has["cell share"] - has["in a longer match"] - has["function words"]


@lru_cache(2**16)
def _likeness(asked: str, known: str) -> float:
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


def _as_written(text: str, wanted: Sequence[str]) -> str:
    """Return the words of a text that have these terms."""
    words, stems = [word for word in tokens(text) if term(word)], list(terms(text))
    start = next(at for at in range(len(stems)) if stems[at : at + len(wanted)] == list(wanted))
    return " ".join(words[start : start + len(wanted)])


def _shortened(text: str) -> str:
    return " ".join(text.split()[:6])[:40]
