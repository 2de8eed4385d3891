"""All that a question may mean in a database, for each leaf, with facts whose worth is learned."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from progsmith.languages.mentions import Mention, Question
from progsmith.languages.tables.linking import literals
from progsmith.languages.tables.linking.cells import CellFinder
from progsmith.languages.tables.linking.index import Entry, Features, Index
from progsmith.languages.tables.linking.names import NOWHERE, Match, matches
from progsmith.languages.tables.linking.terms import spoken

if TYPE_CHECKING:
    from progsmith.languages.tables.tables import Tables

_TABLES, _COLUMNS, _CELLS, _CATEGORIES, _DATE_COLUMNS, _TEXTS = 12, 48, 14, 14, 2, 3
_PERIODS = ("months", "quarters", "days", "weekdays")

Found = Iterator[tuple[str, Mention]]
"""Each mention, after the name of its leaf."""


@lru_cache(1)  # Each leaf asks in turn.
def mentions_of(data: "Tables", question: Question) -> Mapping[str, Sequence[Mention]]:
    by_leaf: dict[str, list[Mention]] = defaultdict(list)
    if data.is_whole and not any(table.length for table in data.tables.values()):
        return by_leaf  # Any answer would be a guess.
    for leaf, mention in _Linker(data.index, question).mentions():
        by_leaf[leaf].append(mention)
    return by_leaf


class _Linker:
    def __init__(self, index: Index, question: Question) -> None:
        self._index, self._question = index, question
        self._is_one_table = len(index.database.tables) == 1
        self._names = matches(index, question.words)
        self._finder = CellFinder(index, question, self._names)
        self._cells = self._finder.named()[:_CELLS]
        self._with_cells = Counter(cell.entry for cell in self._cells)
        self._claims = Counter(
            at for found in self._names.values() for m in found for at in m.words
        )
        self._best = self._best_shares(is_table=False)
        self._best_table = self._best_shares(is_table=True)
        self._tables = self._table_features()

    def mentions(self) -> Found:
        ranked = sorted(self._columns(), key=lambda pair: -pair[1].promise)[:_COLUMNS]
        for entry, mention in ranked:
            yield from self._parts(entry, mention)
        columns = [*dict(reversed(ranked)).items()][::-1]
        dated = sorted(
            (pair for pair in columns if "dates" in pair[0].parts), key=lambda p: -p[1].promise
        )
        yield from self._periods(dated[:_DATE_COLUMNS])
        yield from self._column_pairs(columns)
        yield from self._rows(entry for entry, _ in columns)
        yield from self._definitions()
        yield from (("number", mention) for mention in literals.numbers(self._question))
        whole = [cell.mention for cell in self._cells if cell.mention.features["whole cell"]]
        known = {at for mention in whole for at in mention.words}
        known |= {
            at for at, share in (*self._best.items(), *self._best_table.items()) if share == 1
        }
        texts = itertools.islice(literals.texts(self._question, known), _TEXTS)
        yield from (("text", mention) for mention in texts)

    def _best_shares(self, is_table: bool) -> dict[int, float]:
        """For each word, the most of any table's name, or any column's, that is matched there."""
        best = defaultdict[int, float](float)
        for (_, column), found in self._names.items():
            for match in found if is_table != bool(column) else ():
                for at in match.words:
                    best[at] = max(best[at], match.share)
        return best

    def _table_features(self) -> dict[str, Features]:
        """Keep the tables that account for most of the question, and then their neighbours."""
        index, named = self._index, dict[str, float]()
        if self._is_one_table:
            return {table: {} for table in index.database.tables}
        claimed = {table: defaultdict[int, float](float) for table in index.database.tables}
        spans: list[tuple[str, Sequence[int], float]] = [
            (t, m.words, m.own_share) for (t, _), found in self._names.items() if t for m in found
        ]
        spans += [
            (c.entry.table.name, c.mention.words, c.mention.features["cell share"])
            for c in self._cells
        ]
        for table, words, share in spans:
            for at in words:
                claimed[table][at] = max(claimed[table][at], share)
        for table in claimed:
            match = self._names.get((table, ""), [NOWHERE])[0]
            is_best = all(self._best_table[at] == match.share for at in match.words)
            named[table] = match.share * (1 if is_best else 0.5)
        totals = {
            table: sum(shares.values()) + named[table] / 2 for table, shares in claimed.items()
        }
        most, found = max(max(totals.values()), 1), {}
        with_cells = {cell.entry.table.name for cell in self._cells if cell.mention.promise > 2}
        for table in claimed:
            found[table] = {
                "table named": named[table],
                "table accounts for": totals[table] / most,
                "table accounts for most": totals[table] == most,
                "table has cell": table in with_cells,
                "beside a named table": max(
                    (named[t] for t in index.neighbours[table] - {table}), default=0
                ),
                "points to named tables": min(
                    math.fsum(named[t] for t in index.parents[table] - {table}), 2
                )
                / 2,
            }
        return dict(sorted(found.items(), key=lambda pair: -_relevance(pair[1]))[:_TABLES])

    def _columns(self) -> Iterator[tuple[Entry, Mention]]:
        """A column is mentioned at each good place, or else by its table's name, or nowhere."""
        for table, about_table in self._tables.items():
            columns = self._index.database.tables[table].columns
            table_places = self._names.get((table, ""), [])
            for entry in (self._index.entries[table, name] for name in columns):
                is_subject = self._index.subjects.get(table) is entry
                facts = about_table | self._facts(entry, len(columns)) | {"subject": is_subject}
                texts = {"name": entry.name, "example": entry.example, "owner": entry.owner}
                texts["topic"] = entry.label
                for at, match in enumerate(self._names.get(entry.thing, [NOWHERE])):
                    features = facts | self._fit(match, table_places) | {"second place": at > 0}
                    words = match.words
                    if is_subject and table_places and not words:
                        words, features["by its table's name"] = table_places[0].words, 1
                    if is_subject and "name" not in entry.name and (called := self._name_of(words)):
                        words, features["called a name"] = (*words, *called), 1
                    promise = 0.5 + match.own_share + match.share / 2 + _relevance(about_table)
                    promise += 0.5 * (is_subject + bool(self._with_cells[entry])) - 0.3 * at
                    found = Mention(entry.label, words, features=features, promise=promise, **texts)
                    yield entry, found

    def _name_of(self, words: Sequence[int]) -> list[int]:
        """Find "name" in "the name of the ship", for a column that is called only `ship`."""
        near = sorted(set(range(max(words[0] - 4, 0), words[-1] + 2)) - set(words)) if words else ()
        return [at for at in near if self._question.words[at : at + 1] in (["name"], ["names"])][:1]

    def _facts(self, entry: Entry, width: int) -> Features:
        return {
            "first column": entry.place == 0,
            "second column": entry.place == 1,
            "last column": entry.place == width - 1,
            "position": entry.place / width,
            "key": entry.is_key,
            "points elsewhere": entry.is_pointer,
            "has matched cell": self._with_cells[entry] > 0,
            "has matched cells": self._with_cells[entry] > 1,
            "of numbers": "numbers" in entry.parts,
            "of dates": "dates" in entry.parts,
        }

    def _fit(self, match: Match, table_places: Sequence[Match]) -> Features:
        """Say how well a place suits a name, beside the other names that it may be."""
        words = match.words
        if not words:
            return {}
        gaps = (abs(one - other) for m in table_places for one in m.words for other in words)
        return {
            "header matched": True,
            "header share": match.share,
            "whole header": match.share == 1,
            "header's own share": match.own_share,
            "whole own header": match.own_share == 1,
            "abbreviated": not match.is_exact,
            "scattered": words[-1] - words[0] >= len(words),
            "best header": any(self._best[at] == match.share for at in words),
            "outmatched": min(self._best[at] for at in words) - match.share,
            "only header": any(self._claims[at] == 1 for at in words),
            "words name a table": min(self._best_table[at] for at in words),
            "beside table": 1 / max(min(gaps, default=99) - 1, 2) * 2,
        }

    def _parts(self, entry: Entry, mention: Mention) -> Found:
        """In a database, only a column that is named is taken apart, and ids are no amounts."""
        has, is_file = defaultdict(float, mention.features), entry.table.is_ordered
        is_named = has["header's own share"] > 0.4
        is_called_so = has["whole own header"] and not has["scattered"]
        for part, profile in entry.parts.items():
            is_plain = part in ("column", "numbers", "dates")
            is_id = part == "numbers" and not is_file and (entry.is_key or entry.is_pointer)
            if is_called_so if is_id else (is_named or is_plain or is_file):
                promise = mention.promise - 0.2 * (part != "column") - 0.6 * (not is_plain)
                yield (
                    part,
                    replace(mention, features={**mention.features, **profile}, promise=promise),
                )

    def _periods(self, dated: Sequence[tuple[Entry, Mention]]) -> Found:
        """The question may name a period, or group by one."""
        for period in literals.periods(self._question) if dated else ():
            if not period.features["year"]:
                yield "date", period
            for entry, column in dated:
                features = {**column.features, **period.features, "period": 1}
                found = replace(period, features=features, example=entry.name, topic=entry.label)
                yield "during", replace(found, choice=(entry.label, period.choice))
        stems = [
            word.replace("daily", "day").removesuffix("ly").removesuffix("s")
            for word in self._question.words
        ]
        for (_, column), leaf in itertools.product(dated, ("years", *_PERIODS)):
            words = [at for at, stem in enumerate(stems) if stem == leaf.removesuffix("s")]
            if words and self._best[words[0]] < 1:
                features = {**column.features, "period": 1}
                yield leaf, replace(column, words=words[:1], features=features, promise=3.0)

    def _column_pairs(self, columns: Sequence[tuple[Entry, Mention]]) -> Found:
        """Yield columns that may be subtracted: both are named, or they are like From and To."""
        in_files = sorted(
            (pair for pair in columns if self._is_one_table), key=lambda p: p[0].place
        )
        for (one, first), (other, second) in itertools.combinations(in_files, 2):
            if {"dates", "numbers"} & one.parts.keys() & other.parts.keys():
                are_adjacent, are_times = (
                    other.place - one.place == 1,
                    one.holds_times and other.holds_times,
                )
                are_named = all(m.features.get("only header", False) for m in (first, second))
                if are_named or (are_adjacent and are_times):
                    features = {"adjacent": are_adjacent, "times": are_times, "named": are_named}
                    words, choice = sorted({*first.words, *second.words}), (one.label, other.label)
                    yield "gaps", Mention(choice, words, features=features, promise=1.5)

    def _rows(self, entries: Iterable[Entry]) -> Found:
        named = {cell.mention.choice for cell in self._cells}
        others = [c for c in self._finder.categories(entries) if c.mention.choice not in named]
        others.sort(key=lambda c: -c.mention.promise - _relevance(self._tables[c.entry.table.name]))
        for leaf, entry, mention in [*self._cells, *others[:_CATEGORIES]]:
            about_table = self._tables.get(entry.table.name, {})
            facts = {"key": entry.is_key, "points elsewhere": entry.is_pointer}
            features = {**mention.features, **about_table, **facts}
            promise = mention.promise + _relevance(about_table)
            yield leaf, replace(mention, features=features, owner=entry.owner, promise=promise)
        for table, about_table in self._tables.items() if not self._is_one_table else ():
            name, parents = spoken(table), len(self._index.parents[table])
            for match in self._names.get((table, ""), [NOWHERE]):
                features = about_table | {"table": 1, "relates tables": parents > 1}
                features |= {"header share": match.share, "whole header": match.share == 1}
                if match.words:
                    features["outmatched"] = (
                        min(self._best_table[at] for at in match.words) - match.share
                    )
                    features["words name a column"] = min(self._best[at] for at in match.words)
                yield "table", _at(match, table, name, features, 1.5 + 2 * _relevance(about_table))

    def _definitions(self) -> Found:
        """Yield the user's measures, and the links that must be named."""
        for name in self._index.database.glossary.measures:
            for match in self._names.get(("", name), [NOWHERE]):
                features = self._fit(match, []) | {"of numbers": 1}
                yield "measure", _at(match, name, name, features, 1 + 3 * match.share)
        for entry in self._index.roles:
            if about_table := self._tables.get(entry.table.name):
                match = self._names.get(entry.thing, [NOWHERE])[0]
                features = about_table | self._fit(match, [])
                promise = 1 + match.share + _relevance(about_table)
                yield "link", _at(match, entry.label, entry.name, features, promise)


def _at(match: Match, choice: str, name: str, features: Features, promise: float) -> Mention:
    return Mention(choice, match.words, features=features, name=name, promise=promise)


def _relevance(table: Features) -> float:
    """From 0 to about 1.5. An only table has it all."""
    if not table:
        return 1.0
    linked = (table["beside a named table"] + table["points to named tables"]) / 4
    return (table["table named"] + table["table accounts for"]) / 2 + linked
