"""What is looked up in a database for every question: the words of its names and of its cells."""

import math
from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.data.databases.database import Database, Table
from progsmith.data.tables.column import PIECES, QUANTITIES, Column
from progsmith.languages.tables.linking.terms import (
    FUNCTION_WORDS,
    WORD_BREAK,
    name_words,
    shortened,
    spoken,
    terms,
)

_CATEGORIES, _LONGEST_INDEXED = 4, 400

Features = dict[str, float]


class Name(NamedTuple):
    """One name of a table, a column or a measure."""

    thing: tuple[str, str]
    """The table and the column. A table's own has no column, and a measure's has no table."""
    words: tuple[str, ...]


class Entry:
    """A column, with what may tell a name from a category, or a rank from an amount."""

    def __init__(self, database: Database, table: Table, place: int, column: Column) -> None:
        self.table, self.column, self.place = table, column, place
        self.thing = table.name, column.name
        self.label = f"{table.name}.{column.name}" if len(database.tables) > 1 else column.name
        self.codes = database.glossary.codes.get(self.thing, {})
        self.name = spoken(column.name)
        self.owner = spoken(table.name) if len(database.tables) > 1 else ""
        self.is_key = column.name in table.key and not table.is_ordered
        self.is_pointer = False

    @cached_property
    def example(self) -> str:
        pairs = zip(self.column.texts[:9], self.column.is_blank, strict=False)
        return shortened(next((text for text, is_blank in pairs if not is_blank), ""))

    @cached_property
    def counts(self) -> list[int]:
        """The rows that have each cell."""
        codes = self.column.codes
        return list(np.bincount(codes[codes >= 0], minlength=len(self.column.cells)).tolist())

    @cached_property
    def terms(self) -> list[tuple[str, ...]]:
        """Of each cell."""
        texts = self.column.texts
        return [(text,) if text.isdecimal() else terms(_beginning(text)) for text in texts]

    @cached_property
    def categories(self) -> dict[str, list[int]]:
        """The few terms with which most cells begin, such as "w" and "l", and those cells."""
        initials = Counter[str]()
        for cell, count in zip(self.terms, self.counts, strict=True):
            initials.update(dict.fromkeys(cell[:1], count))
        is_few = len(initials) < _CATEGORIES and len(initials) < initials.total()
        common = [term for term, count in initials.most_common(_CATEGORIES) if count > 1 or is_few]
        if len(common) < 2 or sum(map(initials.__getitem__, common)) < 0.8 * initials.total():
            return {}
        is_flag = len(self.column.cells) == 2 and not self.is_pointer
        cells = [*enumerate(self.terms)]
        return {
            term: [code for code, cell in cells if cell[:1] == (term,)]
            for term in common
            if is_flag or not term.isdigit()
        }

    @cached_property
    def parts(self) -> dict[str, Features]:
        """The profile of the column itself, under "column", and of each part that it has."""
        column, length = self.column, max(len(self.column.codes), 1)
        filled = sum(
            n for n, is_blank in zip(self.counts, column.is_blank, strict=True) if not is_blank
        )
        texts = column.texts[:50]
        profile = {
            "distinct": len(column.cells) / length,
            "all distinct": len(column.cells) == length,
            "blanks": 1 - filled / length,
            "long": min(sum(map(len, texts)) / max(len(texts), 1), 60) / 30,
        }
        parts = {"column": profile} | {part: profile for part in PIECES if column.pieces(part)}
        for part in QUANTITIES:
            if (quantities := column.quantities(part)) is not None:
                parts[part] = _profile(np.append(quantities, np.nan)[column.codes], self.table)
        parts |= {"sums": parts["spans"]} if "spans" in parts else {}
        return parts | ({"years": parts["dates"] | {"years": True}} if "dates" in parts else {})

    @property
    def holds_times(self) -> bool:
        return "dates" in self.parts or bool(self.parts.get("numbers", {}).get("years"))


class Index:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.entries = {
            (table.name, column.name): Entry(database, table, place, column)
            for table in database.tables.values()
            for place, column in enumerate(table.columns.values())
        }
        self.neighbours = defaultdict[str, set[str]](set)
        self.parents = defaultdict[str, set[str]](set)
        for link in database.links:
            self.neighbours[link.table].add(link.target)
            self.neighbours[link.target].add(link.table)
            self.parents[link.table].add(link.target)
            for column in link.columns:
                self.entries[link.table, column].is_pointer = True

    @cached_property
    def names(self) -> dict[str, list[Name]]:
        """For each word, the names that hold it."""
        database, holders = self.database, defaultdict(list)
        tables = [(name, "") for name in database.tables] if len(database.tables) > 1 else []
        for thing in [*self.entries, *tables, *(("", name) for name in database.glossary.measures)]:
            for written in (thing[1] or thing[0], *database.glossary.names.get(thing, ())):
                words = tuple(dict.fromkeys(name_words(written)))
                words = tuple(word for word in words if word not in FUNCTION_WORDS) or words
                for word in words:
                    holders[word].append(Name(thing, words))
        return dict(holders)

    @cached_property
    def run_together(self) -> dict[str, list[tuple[str, str]]]:
        """The things with names such as `UnitPrice`, which a question has as one word."""
        found = defaultdict(list)
        for name in dict.fromkeys(name for names in self.names.values() for name in names):
            if WORD_BREAK.search(written := name.thing[1] or name.thing[0]):
                found[written.casefold()].append(name.thing)
        return dict(found)

    @cached_property
    def holders(self) -> dict[str, list[tuple[Entry, int, int]]]:
        """For each term, the cells that hold it, and where."""
        holders = defaultdict(list)
        for entry in self.entries.values():
            is_amount = entry.column.kind == "number" and not entry.table.is_ordered
            for code, cell in enumerate(entry.terms):
                for at, term in enumerate(cell if len(cell) == 1 or not is_amount else ()):
                    holders[term].append((entry, code, at))
        return dict(holders)

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """The cells' terms, by their first two letters."""
        found = defaultdict(list)
        for term in sorted(filter(str.isalpha, self.holders)):
            found[term[:2]].append(term)
        return dict(found)

    @cached_property
    def subjects(self) -> dict[str, Entry]:
        """The column that names each table's rows."""

        def fitness(entry: Entry) -> tuple[bool, bool]:
            is_called_so = not entry.table.is_ordered and "name" in entry.name
            return len(entry.column.cells) > 0.7 * len(entry.column.codes), is_called_so

        found: dict[str, Entry] = {}
        for entry in self.entries.values():
            is_text = entry.parts.keys().isdisjoint(["numbers", "dates"]) and not entry.is_pointer
            if is_text and len(entry.column.cells) > 1:
                other = found.setdefault(entry.table.name, entry)
                found[entry.table.name] = max(other, entry, key=fitness)
        return found

    @cached_property
    def roles(self) -> list[Entry]:
        """The columns of the links that no join can imply."""
        links = self.database.links
        pairs = Counter(frozenset([link.table, link.target]) for link in links)
        return [
            self.entries[link.table, link.columns[0]]
            for link in links
            if link.table == link.target or pairs[frozenset([link.table, link.target])] > 1
        ]


def _beginning(text: str) -> str:
    """A word that is cut would pass for another."""
    return text[:_LONGEST_INDEXED].rpartition(" ")[0] if text[_LONGEST_INDEXED:] else text


def _profile(values: Floats, table: Table) -> Features:
    known = values[~np.isnan(values)]
    if not len(known):
        return {"blanks": 1}
    steps, least, most = np.diff(known), float(known.min()), float(known.max())
    is_rising = bool(steps.min(initial=0) >= 0)
    return {
        "rising": is_rising and table.is_ordered,
        "falling": bool(steps.max(initial=0) <= 0) and table.is_ordered,
        "counts up": is_rising and least == 1,
        "years": least > 1500 and most < 2100,
        "fractions": bool((known % 1).any()),
        "size": math.log10(1 + max(most, -least)) / 4,
        "blanks": 1 - len(known) / len(values),
    }
