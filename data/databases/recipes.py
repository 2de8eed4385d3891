"""The ways in which a person would read a part out of a column `raw` in SQL, plainest first.

None has to be right for a given column: parts.py tries them on its cells.
"""

import contextlib
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import product

import numpy as np

from progsmith.data.tables.column import SEPARATOR, Column

_DAYS = (
    *(mark.join(order) for mark in "/.-" for order in (("%m", "%d", "%Y"), ("%d", "%m", "%Y"))),
    *("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d-%b-%y", "%d-%b-%Y"),
    *("%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%B %Y", "%b %Y"),
    *("%A, %B %d, %Y", "%A, %d %B %Y", "%d %b %y"),
)
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_ISO_CASTS = (("raw", "DATE"), ("raw", "TIMESTAMP"), ("left(raw, 19)", "TIMESTAMP"))
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def in_duckdb(column: Column, part: str) -> Iterator[str]:
    """These are also turned into PostgreSQL's."""
    if part == "dates":
        yield from (f"TRY_CAST({text} AS {to})" for text, to in _ISO_CASTS)
        yield from (f"try_strptime(raw, '{form}')" for form in _date_forms(column))
        yield from (f"try_strptime(raw || ' 2000', '{form} %Y')" for form in ("%B %d", "%d %B"))
    elif part.endswith("_parts"):
        cut = f"(?s)(?:{SEPARATOR}).*" if part == "first_parts" else f"(?s)^.*(?:{SEPARATOR})"
        yield f"split_part(raw, ', ', {1 if part == 'first_parts' else -1})"
        yield f"trim(regexp_replace(raw, '{cut}', ''), '() ')"
    elif not part and column.is_written:
        yield from ("raw", "nullif(trim(raw), '')", "nullif(nfc_normalize(trim(raw)), '')")
    elif not part and column.kind == "truth":
        yield "TRY_CAST(raw AS BOOLEAN)"
    else:
        is_whole = not column.is_written and all(isinstance(cell, int) for cell in column.cells)
        yield from _numbers(part, "BIGINT" if is_whole else "DOUBLE")


def _numbers(part: str, kind: str) -> Iterator[str]:
    def cast(text: str) -> str:
        return f"TRY_CAST({text} AS {kind})"

    first = cast(r"replace(regexp_extract(raw, '(-?\d[\d,]*(?:\.\d+)?)', 1), ',', '')")
    second = cast(r"regexp_extract(raw, '\d[^\d,.]\D*(\d+(?:\.\d+)?)', 1)")
    if part in ("second_numbers", "spans"):
        yield second if part == "second_numbers" else f"abs({second} - {first})"
        return
    yield from (cast("raw"), cast("replace(raw, ',', '')"), cast("replace(raw, ',', '.')"))
    yield first
    with_point = cast("regexp_replace(raw, '[^0-9.]', '', 'g')")
    with_comma = cast("replace(regexp_replace(raw, '[^0-9,]', '', 'g'), ',', '.')")
    sign = "CASE WHEN regexp_matches(raw, '[-(\N{MINUS SIGN}]') THEN -1 ELSE 1 END"
    yield from (with_point, with_comma, f"({sign} * {with_point})", f"({sign} * {with_comma})")
    yield "epoch(TRY_CAST(raw AS INTERVAL))"
    yield "epoch(TRY_CAST('0:' || raw AS INTERVAL))"


def in_sqlite(column: Column, part: str) -> Iterator[str]:
    """SQLite has no patterns, but its CAST takes the number with which a text begins."""
    if part == "dates":
        yield from ("raw", "date(raw)", "datetime(raw)", "datetime(substr(raw, 1, 19))")
        yield from ("raw || '-01'", "datetime(replace(raw, '/', '-'))")
        yield from _sqlite_dates(column)
    elif part.endswith("_parts"):
        for mark in (", ", " (", " - ", " / ", "; "):
            at = f"instr(raw || '{mark}', '{mark}')"
            last = f"coalesce(nullif(rtrim(substr(raw, {at} + {len(mark)}), ')'), ''), raw)"
            yield f"substr(raw, 1, {at} - 1)" if part == "first_parts" else last
    elif part == "numbers":
        yield from ("CAST(raw AS REAL)", "CAST(replace(raw, ',', '') AS REAL)")
        signs = {sign for text in column.texts[:200] for sign in text if not sign.isdigit()}
        for mark in ".,":
            bare = "raw"
            for sign in sorted(signs - {mark, "-", "(", ")", "'"})[:12]:
                bare = f"replace({bare}, '{sign}', '')"
            bare = f"replace({bare}, ',', '.')" if mark == "," else bare
            yield from (f"CAST({text} AS REAL)" for text in (bare, f"replace({bare}, '(', '-')"))
        rest = "substr(raw, instr(raw, ':') + 1)"
        minutes = f"CAST(raw AS INTEGER) * 60 + CAST({rest} AS {{}})"
        yield f"({minutes.format('REAL')})"
        yield f"(({minutes.format('INTEGER')}) * 60 + CAST(substr({rest}, 4) AS REAL))"
    else:
        second = "CAST(substr(ltrim(raw, '0123456789 '), 2) AS REAL)"
        yield second if part == "second_numbers" else f"abs({second} - CAST(raw AS REAL))"


def _sqlite_dates(column: Column) -> Iterator[str]:
    """`printf` too takes the number with which a text begins."""
    for form in _date_forms(column):
        fields, text = {}, "raw"
        for letter, mark in re.findall(r"%([dmbByY])([^%]*)", form):
            fields[letter.lower()] = text
            text = f"substr({text}, instr({text}, '{mark}') + {len(mark)})"
        month = fields.get("m") or f"(instr('{_MONTHS}', substr({fields['b']}, 1, 3)) + 2) / 3"
        digits = 2 if "%y" in form else 4
        year = "20%02d" if digits == 2 else "%04d"
        day = f"printf('{year}-%02d-%02d', {fields['y']}, {month}, {fields.get('d', 1)})"
        time = f"substr({fields['y']}, {digits + 1})"
        yield f"datetime({day} || {time})" if ":" in form else f"date({day})"


def _date_forms(column: Column) -> list[str]:
    """Those that one of the column's first dates has."""
    days, forms = column.quantities("dates"), []
    assert days is not None
    for at, day, time in product(np.flatnonzero(~np.isnan(days))[:3], _DAYS, _TIMES):
        with contextlib.suppress(ValueError):
            if bool(time) == (":" in column.texts[at]):
                datetime.strptime(column.texts[at], day + time)
                forms.append(day + time)
    return [*dict.fromkeys(forms)]
