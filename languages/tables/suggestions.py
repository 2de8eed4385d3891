"""Help a person to begin: questions that may suit the data, and the names that a word begins."""

import itertools
import re
from bisect import bisect_left
from collections.abc import Iterator

from progsmith.data.databases.excerpts import Sampled
from progsmith.languages.tables.linking.index import Entry
from progsmith.languages.tables.linking.terms import FUNCTION_WORDS, spoken
from progsmith.languages.tables.tables import Tables

_MOST_GROUPS, _LONGEST_CELL = 30, 60
_MOST_COMPLETIONS, _LONGEST_PHRASE, _FEWEST_LETTERS = 8, 3, 2


def example_questions(data: Tables) -> Iterator[str]:
    """They are about the table with most to add up. Not all need have an answer."""
    entries, index = data.index.entries.values(), data.index
    amounts = [entry for entry in entries if _is_amount(entry)]
    table = max(
        data.tables, key=lambda t: (any(a.table.name == t for a in amounts), _length(data, t))
    )
    own = sorted((a for a in amounts if a.table.name == table), key=_size, reverse=True)
    near = [e for e in entries if e.table.name in (table, *index.parents[table])]
    groups = sorted(filter(_is_category, near), key=lambda entry: entry.name == "name")
    things = spoken(table) if len(data.tables) > 1 else "rows"
    amount, group = own[0].name if own else "", [*map(_called, groups[:2])]
    if amount and group:
        yield f"What is the total {amount} for each {group[0]}?"
    if data.clock(table):
        yield f"What is the total {amount} by month?" if amount else f"How many {things} by year?"
    if group:
        yield f"How many {things} are there for each {group[-1]}?"
    if amount and (subject := index.subjects.get(table)):
        yield f"Which {_called(subject)} has the highest {amount}?"
    if amount:
        yield f"What is the average {amount}?"
    yield f"How many {things} are there?"


class Completer:
    def __init__(self, data: Tables) -> None:
        database, entries = data.database, data.index.entries.values()
        names = [entry.column.name for entry in entries] + [*database.glossary.measures]
        names += [*itertools.chain(*database.glossary.names.values())]
        names += [*database.tables] * (len(database.tables) > 1)
        written = (entry.column.texts for entry in entries if entry.column.kind == "text")
        cells = {text for text in itertools.chain(*written) if len(text) <= _LONGEST_CELL}
        by_word = {
            (word, name) for name in names for word in (name.casefold(), *spoken(name).split())
        }
        self._lists = sorted(by_word), sorted((cell.casefold(), cell) for cell in cells)
        self._index = database.index if isinstance(database, Sampled) else None

    def complete(self, typed: str) -> list[tuple[int, str]]:
        """Return names and then cells, each after the place in the text from which it stands."""
        found: dict[str, int] = {}
        starts = [word.start() for word in re.finditer(r"[^\s\"'(]+", typed)]
        for start in starts[-_LONGEST_PHRASE:]:
            begun = typed[start:].casefold()
            if len(begun) >= _FEWEST_LETTERS and begun not in FUNCTION_WORDS:
                for text in self._beginning(begun):
                    found.setdefault(text, start)
        pairs = ((start, text) for text, start in found.items() if text != typed[start:])
        return [*itertools.islice(pairs, _MOST_COMPLETIONS)]

    def _beginning(self, begun: str) -> Iterator[str]:
        for pairs in self._lists:
            at = bisect_left(pairs, (begun,))
            yield from (t for key, t in pairs[at : at + _MOST_COMPLETIONS] if key.startswith(begun))
        yield from self._index.beginning(begun, _MOST_COMPLETIONS) if self._index else ()


def _length(data: Tables, table: str) -> int:
    return data.database.lengths.get(table, data.tables[table].length)


def _is_amount(entry: Entry) -> bool:
    if entry.column.kind != "number" or entry.is_pointer or "id" in entry.name.split():
        return False
    profile = entry.parts.get("numbers", {})
    is_code = entry.is_key or profile.get("years") or profile.get("counts up")
    return len(entry.column.cells) > 2 and not is_code


def _size(entry: Entry) -> float:
    return entry.parts.get("numbers", {}).get("size", 0)


def _is_category(entry: Entry) -> bool:
    count, is_text = len(entry.column.cells), entry.column.kind == "text" and not entry.is_pointer
    return is_text and 1 < count <= min(_MOST_GROUPS, 0.6 * entry.table.length)


def _called(entry: Entry) -> str:
    return f"{entry.owner} {entry.name}".strip() if entry.name == "name" else entry.name
