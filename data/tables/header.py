"""Which of a table's first rows is its header, and what its columns are called."""

import statistics
from collections.abc import Callable, Sequence
from itertools import zip_longest

from progsmith.data.tables.cells import is_number, is_text

MAX_TITLE_ROWS = 100

HeaderTest = Callable[[list[str]], bool]
"""How a format knows its own header row, given that row's cells."""


def header_row(rows: Sequence[list[str]], is_header: HeaderTest | None = None) -> int | None:
    """Return the first row that is as wide as the table, or the first such that `is_header`."""
    used = [at for at, column in enumerate(zip_longest(*rows)) if any(column)]
    filled = {at: [c for c in used if c < len(row) and row[c]] for at, row in enumerate(rows)}
    filled = {at: columns for at, columns in filled.items() if columns}
    if not filled:
        return None
    # Titles are at the top, so the lower rows say how many cells a row should have.
    length = statistics.median_high(len(rows[at]) for at in list(filled)[len(filled) // 2 :])
    table_columns = [column for column in used if column < length] or used
    width, last = len(table_columns), table_columns[-1]
    top = [at for at in filled if at < MAX_TITLE_ROWS]
    wide = [at for at in top if filled[at][-1] >= last and 2 * len(filled[at]) > width]
    # A header's last names may be blank, which makes it look like a title.
    narrow = [
        at
        for at in top
        if len(rows[at]) > 1 and (filled[at][-1] >= last or 2 * len(filled[at]) >= width)
    ]
    for at in dict.fromkeys(wide + narrow):
        if is_header and is_header(rows[at]):
            return at
    if not wide:
        return next(iter(narrow or top), None)

    def set_apart(at: int) -> bool:
        return at - 1 not in filled and at + 1 in filled

    first = wide[0]
    if narrow and (above := narrow[0]) < first and not set_apart(first):
        one_cell = len(filled[above]) == 1 and filled[above][0] < last
        if not (_only_names(rows[first]) and (one_cell or _heads_numbers(rows[first:]))):
            return above
    # A title can be as wide as a narrow table, as "Sales, 2024" is. Then a blank row follows it.
    second = next((at for at in filled if at > first), first)
    is_title = second in wide and set_apart(second) and _only_names(rows[second])
    return second if is_title and _heads_numbers(rows[second:]) else first


def unique_names(written: Sequence[str]) -> list[str]:
    """A blank third name becomes `column_3`, and a second `price` becomes `price_2`."""
    names, taken = dict[str, None](), set(written)
    for at, original in enumerate(written):
        name = base = original or f"column_{at + 1}"
        count = 1
        while name in names or (name != original and name in taken):
            name = f"{base}_{(count := count + 1)}"
        names[name] = None
    return list(names)


def _only_names(row: list[str]) -> bool:
    return all(is_text(cell) for cell in row if cell)


def _heads_numbers(rows: Sequence[list[str]]) -> bool:
    """Say whether a name in the first row has numbers under it, and no text."""
    return any(
        name and any(map(is_number, below)) and not any(map(is_text, below))
        for name, *below in zip_longest(*rows, fillvalue="")
    )
