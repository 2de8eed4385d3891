"""Choose the few hundred rows of a long table on which a question's program is built."""

import math
import re
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from progsmith.common.arrays import Flags, Floats, Integers
from progsmith.data.dates import find_date
from progsmith.data.numerals import IN_CELLS, value_of
from progsmith.languages.tables.column import Column, coded
from progsmith.languages.tables.loading import LongColumn
from progsmith.languages.tables.table import Table
from progsmith.languages.tables.terms import FUNCTION_WORDS, terms

_AT_EACH_END, _SPREAD, _BEST_MATCHES = 20, 120, 40
_TEXTS_PER_TERM, _ROWS_PER_MATCH = 4, 3


def excerpt(table: Table, question: str) -> Table:
    """Keep the rows that the question mentions, their neighbours, the ends, and some between."""
    columns = [column for column in table.columns.values() if isinstance(column, LongColumn)]
    if not columns:
        return table
    length, likeness = table.length, np.zeros(table.length)
    found = []
    for column in columns:
        scores, matches = _matches(column, question)
        likeness += scores
        found += [np.flatnonzero(match)[:_ROWS_PER_MATCH] for match in matches]
    mentioned = np.concatenate([_highest(likeness, _BEST_MATCHES), *found])
    ends = np.arange(_AT_EACH_END)
    # Evenly spaced rows could all fall on the same day of the week.
    spread = np.random.default_rng(0).integers(length, size=_SPREAD)
    chosen = np.concatenate(
        [mentioned - 1, mentioned, mentioned + 1, ends, length - 1 - ends, spread]
    )
    rows = np.unique(chosen.clip(0, length - 1))
    return Table(_shortened(column, rows) for column in columns)


def _shortened(column: LongColumn, rows: Integers) -> Column:
    typed = None if column.typed is None else column.typed[rows]
    return Column(column.name, *coded(column.cells(rows)), typed)


def _matches(column: LongColumn, question: str) -> tuple[Floats, list[Flags]]:
    """Return how much of the question each row's cell has, and sets of rows to keep some of."""
    if (numbers := column.typed) is not None:
        equal = [numbers == value_of(found) for found in re.finditer(IN_CELLS, question)]
        extremes = [numbers == pick.reduce(numbers) for pick in (np.fmin, np.fmax)]
        likeness = sum((_rarity(rows) * rows for rows in equal), np.zeros(column.length))
        return likeness, equal + extremes
    patterns, texts = [*_patterns(question)], column.folded
    holds_any = pc.match_substring_regex(texts, "|".join(patterns))
    candidates, texts = np.flatnonzero(np.asarray(holds_any, bool)), texts.filter(holds_any)
    holders = [np.asarray(pc.match_substring_regex(texts, pattern), bool) for pattern in patterns]
    # Of two texts with the same terms, the shorter is likelier to be meant.
    scores = sum(
        (_rarity(held) * held for held in holders), 1 / (1 + pc.binary_length(texts).to_numpy())
    )
    kept = {
        int(at) for held in holders for at in candidates[_highest(scores * held, _TEXTS_PER_TERM)]
    }
    by_text = np.zeros(len(column.distinct))
    by_text[candidates] = scores
    return by_text[column.codes], [column.codes == code for code in sorted(kept)]


def _patterns(question: str) -> Iterator[str]:
    """A term begins its word, but a number is the whole of it."""
    for term in dict.fromkeys(terms(question)):
        if term not in FUNCTION_WORDS:
            start, end = r"\b" * term.isascii(), r"\b" * (term.isascii() and term.isdigit())
            yield rf"{start}\Q{term}\E{end}"
    if found := find_date(question.lower()):
        date = found[0].settled()
        yield f"{date.year or ''}-{date.month:02}-{date.day:02}"


def _rarity(flags: Flags) -> float:
    return 1 / math.log(2 + np.count_nonzero(flags))


def _highest(scores: Floats, count: int) -> Integers:
    """Return the places of the highest scores above zero."""
    places = np.flatnonzero(scores)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
