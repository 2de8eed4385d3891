"""Find the cells that a question names, and the common ones that it may mean without naming."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from progsmith.common.words import tokens
from progsmith.data.numerals import WORDS
from progsmith.languages.mentions import Mention, Question
from progsmith.languages.tables.linking.index import Entry, Features, Index
from progsmith.languages.tables.linking.names import NOWHERE, Match, abbreviated
from progsmith.languages.tables.linking.terms import (
    FUNCTION_WORDS,
    likeness,
    shortened,
    term,
    terms,
)

_ABBREVIATED = 3


class Cell(NamedTuple):
    module: str
    """`where` for a whole cell, or `containing` for words that several have."""
    entry: Entry
    mention: Mention


class _Phrase(NamedTuple):
    """Some terms of the question, and the cells of one column that hold them."""

    entry: Entry
    start: int
    end: int
    codes: frozenset[int]


class CellFinder:
    def __init__(
        self, index: Index, question: Question, names: Mapping[tuple[str, str], list[Match]]
    ) -> None:
        self._index, self._question, self._names = index, question, names
        self._words = [at for at, word in enumerate(question.words) if term(word)]
        """The word of each term."""
        self._written = [term(question.words[at]) for at in self._words]
        self._in_names = {
            at for found in names.values() for m in found if m.is_exact for at in m.words
        }
        self._terms = [*map(self._respelt, self._words, self._written)]

    def named(self) -> list[Cell]:
        """The most promising come first."""
        phrases = [*self._phrases()]
        found = [cell for phrase in phrases for cell in self._cells_of(phrase, phrases)]
        return sorted([*self._by_meaning(), *found], key=lambda cell: -cell.mention.promise)

    def categories(self, entries: Iterable[Entry]) -> Iterator[Cell]:
        """A question may mean a common value, such as "W" or "Home", without naming it."""
        initials = {word[0] for word in self._written if word not in FUNCTION_WORDS}
        for entry in entries:
            header = self._names.get(entry.thing)
            for initial, codes in entry.categories.items():
                text = entry.column.texts[codes[0]]
                text = _as_written(text, [initial]) if codes[1:] else text
                features = {
                    "cell": True,
                    "rows": sum(entry.counts[code] for code in codes) / len(entry.column.codes),
                    "initial in question": initial[0] in initials,
                    "header elsewhere": header[0].share if header else 0,
                    "affirms": initial in ("1", "y", "yes", "t", "tru"),
                }
                promise = features["rows"] / 2 + features["header elsewhere"]
                name = shortened(entry.codes.get(text, text))
                texts: dict[str, Any] = {"name": name, "example": entry.name, "topic": entry.label}
                mention = Mention((entry.label, text), features=features, promise=promise, **texts)
                module = "containing" if codes[1:] else "where"
                places = [] if codes[1:] else [*abbreviated(text, self._question.words)]
                for words in [at for at in places if self._in_names.isdisjoint(at)][:_ABBREVIATED]:
                    facts = features | {"abbreviates words": len(words) / 2}
                    found = replace(mention, words=words, features=facts, promise=promise + 1)
                    yield Cell(module, entry, replace(found, name=entry.name))
                yield Cell(module, entry, mention)

    def _respelt(self, at: int, word: str) -> str:
        """A term that the data lacks is taken for a near one that it has."""
        holders = self._index.holders
        if word in holders or word in FUNCTION_WORDS or at in self._in_names:
            return word
        if (number := str(WORDS.get(self._question.words[at]))) in holders:
            return number
        near = max(self._index.spellings.get(word[:2], ()), key=partial(likeness, word), default="")
        return near if likeness(word, near) else word

    def _phrases(self) -> Iterator[_Phrase]:
        """Yield the longest phrases that each set of a column's cells holds."""
        asked = self._terms
        holders = defaultdict[Entry, dict[tuple[int, int], set[int]]](dict)
        for start, word in enumerate(asked):
            for entry, code, at in self._index.holders.get(word, ()):
                if at and word in FUNCTION_WORDS:
                    continue
                cell, end = entry.terms[code], start
                for expected, found in zip(asked[start:], cell[at:], strict=False):
                    if expected != found:
                        break
                    end += 1
                    if end - start == len(cell) or self._stands_alone(start, end, at):
                        holders[entry].setdefault((start, end), set()).add(code)
        for entry, spans in holders.items():
            for (start, end), codes in spans.items():
                around = ((first, last) for first, last in spans if first <= start and end <= last)
                if not any(span != (start, end) and spans[span] == codes for span in around):
                    yield _Phrase(entry, start, end, frozenset(codes))

    def _stands_alone(self, start: int, end: int, place_in_cell: int) -> bool:
        first, last = self._terms[start], self._terms[end - 1]
        if end - start == 1 and len(first) < 2 + first.isdigit() and first.isascii():
            return not place_in_cell and first not in FUNCTION_WORDS
        return first not in FUNCTION_WORDS and last not in FUNCTION_WORDS

    def _cells_of(self, phrase: _Phrase, rivals: Sequence[_Phrase]) -> Iterator[Cell]:
        entry, length, texts = phrase.entry, phrase.end - phrase.start, phrase.entry.column.texts
        words, shared = self._words[phrase.start : phrase.end], self._features(phrase, rivals)
        codes, header = sorted(phrase.codes), self._beside(entry.thing, words)
        named = header.words if header.own_share > 0.5 and not entry.table.is_ordered else ()
        whole = [code for code in codes if len(entry.terms[code]) == length]
        signed = {c: at for c in whole for at in self._question.places(texts[c]) if words[0] in at}
        for code in ([*signed] or whole or codes[: len(codes) == 1])[:2]:
            features = shared | _extent(entry, [code], length) | {"one of several": len(codes) > 1}
            features["same case"] = (
                texts[code] in self._question.text
                and not texts[code].islower()
                and not shared["digits"]
            )
            yield _cell("where", entry, texts[code], [*signed.get(code, words), *named], features)
        if len(codes) > 1 and isinstance(entry.column.cells[0], str):
            features = shared | _extent(entry, codes, length) | {"one is whole": bool(whole)}
            text = _as_written(texts[codes[0]], self._terms[phrase.start : phrase.end])
            yield _cell("containing", entry, text, [*words, *named], features)

    def _features(self, phrase: _Phrase, rivals: Sequence[_Phrase]) -> Features:
        entry, span = phrase.entry, slice(phrase.start, phrase.end)
        asked, words, length = self._terms[span], self._words[span], phrase.end - phrase.start
        around = [p for p in rivals if p.start <= phrase.start and phrase.end <= p.end]
        longer = [p for p in around if p.end - p.start > length]
        header = {at for match in self._names.get(entry.thing, ()) for at in match.words}
        return {
            "cell": True,
            "terms": min(length, 4) / 2,
            "in a longer match": bool(longer),
            "in a longer match here": any(p.entry is entry for p in longer),
            "in other columns": len(around) - len(longer) > 1,
            "respelt": asked != self._written[span],
            "digits": all(map(str.isdigit, asked)),
            "function words": FUNCTION_WORDS.issuperset(asked),
            "also a header": self._in_names.issuperset(words),
            "beside header": self._beside(entry.thing, words).own_share,
            "beside table": self._beside((entry.table.name, ""), words).own_share,
            "header elsewhere": bool(header - set(words)),
        }

    def _beside(self, thing: tuple[str, str], words: Sequence[int]) -> Match:
        """Return a name that stands next to these words, as "status" does in "status is done"."""
        others = (m for m in self._names.get(thing, ()) if not set(m.words) <= set(words))
        near = (m for m in others if words[0] - 3 <= m.words[-1] and m.words[0] <= words[-1] + 2)
        return next(near, NOWHERE)

    def _by_meaning(self) -> Iterator[Cell]:
        """The user has said what these codes mean."""
        for thing, codes in self._index.database.glossary.codes.items():
            for code, meaning in codes.items():
                wanted = list(terms(meaning))
                for start in range(len(self._written)):
                    if wanted and self._written[start : start + len(wanted)] == wanted:
                        features = {"cell": 1, "terms": min(len(wanted), 4) / 2}
                        features |= {"cell share": 1, "whole cell": 1}
                        words = self._words[start : start + len(wanted)]
                        yield _cell("where", self._index.entries[thing], code, words, features)


def _cell(module: str, entry: Entry, text: str, words: Sequence[int], features: Features) -> Cell:
    has = defaultdict(float, features)
    promise = 1 + has["terms"] + has["cell share"] + has["beside header"] + has["beside table"] / 2
    promise -= has["in a longer match"] + has["function words"] + has["also a header"] / 2
    promise -= has["digits"] and not entry.table.is_ordered
    choice, topic = (entry.label, text), entry.label
    mention = Mention(
        choice, words, features=features, example=entry.name, topic=topic, promise=promise
    )
    return Cell(module, entry, mention)


def _extent(entry: Entry, codes: Sequence[int], length: int) -> Features:
    rows = sum(entry.counts[code] for code in codes)
    share = sum(length / max(len(entry.terms[code]), 1) for code in codes) / len(codes)
    share_of_rows = rows / max(len(entry.column.codes), 1)
    return {
        "cell share": share,
        "whole cell": share == 1,
        "one row": rows == 1,
        "rows": share_of_rows,
    }


def _as_written(text: str, wanted: Sequence[str]) -> str:
    """Return the words of a text that have these terms."""
    words, stems = [word for word in tokens(text) if term(word)], list(terms(text))
    start = next(at for at in range(len(stems)) if stems[at : at + len(wanted)] == list(wanted))
    return " ".join(words[start : start + len(wanted)])
