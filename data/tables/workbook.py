"""The sheets of an .xlsx workbook, with each cell as a spreadsheet would write it to CSV."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.tables.cells import as_cell
from progsmith.data.tables.formats import check_cells

_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*\]')
_MARKUP = re.compile(rb'<(?:\w+:)?(?:mergeCell ref="([A-Z\d:]+)"|row [^>]*hidden="(?:1|true)")')
_DAY_ZERO = datetime(1899, 12, 31)


class Sheet(NamedTuple):
    title: str
    rows: list[list[str]]
    stored: list[list[Any]]
    """The same cells, as the file holds them."""
    hidden_rows: int


def read_sheets(path: Path, most: int | None = None) -> tuple[list[Sheet], list[str]]:
    """Return the first visible sheets that have cells, and the titles of the rest."""
    # openpyxl streams. Calamine is quicker, but one stray far cell makes it abort the process.
    from openpyxl import load_workbook

    files.check_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            files.check_size(path, unpacked=sum(part.file_size for part in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),  # They are about styles and charts.
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            filled = [s for s in visible if any(c.value is not None for r in _cells(s) for c in r)]
            sheets = [_read(path, sheet) for sheet in filled[:most]]
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file.
        raise InputError(f"{path}: not a whole .xlsx workbook: {error}") from None
    if not sheets:
        raise InputError(f"{path}: empty")
    return sheets, [sheet.title for sheet in filled[len(sheets) :]]


def _read(path: Path, sheet: Any) -> Sheet:
    from openpyxl.utils import range_boundaries

    rows, stored, count = list[list[str]](), [], 0
    for row in _cells(sheet):
        check_cells(path, count := count + len(row))
        rows.append([*map(_shown, row)])
        stored.append([cell.value for cell in row])
    with sheet._get_source() as source:  # While it streams, openpyxl tells none of what follows.
        markup = source.read()
    if re.search(rb"<(?:\w+:)?f[ >]", markup):
        _require_calculated(path, sheet)
    marked = _MARKUP.findall(markup)
    for merged in filter(None, marked):
        left, top, _, bottom = range_boundaries(merged.decode())
        for row in rows[top:bottom]:
            row += [""] * (left - len(row))
            row[left - 1] = "".join(rows[top - 1][left - 1 : left])
    return Sheet(sheet.title, rows, stored, marked.count(b""))


def _require_calculated(path: Path, sheet: Any) -> None:
    """A program that writes formulas saves no value for them, or else 0 for all."""
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as book:
        rows = zip(_cells(book[sheet.title]), _cells(sheet), strict=True)
        saved = [b for row in rows for a, b in zip(*row, strict=True) if a.data_type == "f"]
    with zipfile.ZipFile(path) as archive:  # openpyxl takes this setting to be on by default.
        parts = (archive.read(name) for name in archive.namelist() if name.endswith("workbook.xml"))
        is_stale = any(re.search(rb'fullCalcOnLoad="(1|true)"', part) for part in parts)
    unsaved = [cell for cell in saved if cell.value is None and cell.data_type == "n"]
    for cell in saved if is_stale and not any(cell.value for cell in saved) else unsaved:
        raise InputError(
            f"{path}, cell {cell.coordinate}: the formula has no saved value. Open the workbook "
            "in a spreadsheet, and save it."
        )


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would cut rows off.
    return sheet.iter_rows()  # type: ignore[no-any-return]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        text = re.sub("_x(00[0-9A-F]{2})_", lambda escape: chr(int(escape[1], 16)), value)
        return re.sub("\r\n?", "\n", text).strip()
    if isinstance(value, bool):
        return str(value).upper()
    style = _LITERALS.sub("", cell.number_format).lower()
    if isinstance(value, datetime) and not re.search("[dy]|mmm", style) and value.year < 1901:
        value -= _DAY_ZERO  # 30 hours, shown as a time of day.
    if isinstance(value, time):
        value = datetime.combine(_DAY_ZERO, value) - _DAY_ZERO
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (value < timedelta()) + clock
    if isinstance(value, int | float) and "%" in style:
        return f"{100 * value:.15g}%"
    if isinstance(value, int) and set(style) == {"0"}:  # Shown with leading zeros.
        return str(value).zfill(len(style))
    return str(as_cell(value))
