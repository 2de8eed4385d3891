"""A review as a workbook: a sheet of contents, and then one for each answer."""

import io
import re
from collections.abc import Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from progsmith._page.chart import series_of
from progsmith._page.values import formats_of, has_decimals
from progsmith.common.printable import printable
from progsmith.jobs.reply import Reply
from progsmith.jobs.review import Reviewed

_NOT_IN_A_TITLE, _LONGEST_TITLE = re.compile(r"[][:*?/\\']"), 31
_NUMBER_FORMATS = {"share": "0.0%", "percent": '0.0"%"'}
_WIDEST, _BOLD = 60, Font(bold=True)


def review_workbook(review: Reviewed, provenance: str) -> bytes:
    book, content = Workbook(), io.BytesIO()
    contents = book.active
    contents.title = "Contents"
    top = _heading(contents, review.title, provenance, *review.notes)
    listed = [
        [number, reply["question"], reply.caution or reply["reading"], reply.get("sql")]
        for number, reply in enumerate(review.replies, 1)
    ]
    _table(contents, top, [["Sheet", "Item", "Read as", "SQL"], *listed])
    for number, reply in enumerate(review.replies, 1):
        title = _NOT_IN_A_TITLE.sub("", printable(f"{number} {reply['question']}"))
        _answer(book.create_sheet(title[:_LONGEST_TITLE].strip()), reply)
    book.save(content)
    return content.getvalue()


def _answer(sheet: Any, reply: Reply) -> None:
    lines = reply["question"], reply.caution, reply.get("reading"), *reply.get("notes", ())
    top, rows = _heading(sheet, *filter(None, lines)), reply.rows
    if reply["answer"] is None:
        return
    _table(sheet, top, [reply.columns, *rows])
    for at, (form, is_fine) in enumerate(zip(formats_of(reply), has_decimals(reply), strict=False)):
        usual = "General" if form != "number" else "#,##0.00" if is_fine else "#,##0"
        for row in range(len(rows)):
            sheet.cell(top + 1 + row, 1 + at).number_format = _NUMBER_FORMATS.get(form, usual)
    if series := series_of(reply):
        bars, bottom = BarChart(), top + len(rows)
        bars.add_data(Reference(sheet, series.column + 1, top, None, bottom), titles_from_data=True)
        bars.set_categories(Reference(sheet, 1, top + 1, None, bottom))
        bars.legend = None
        bars.varyColors = bars.x_axis.delete = bars.y_axis.delete = False
        sheet.add_chart(bars, f"{get_column_letter(len(reply.columns) + 2)}{top}")


def _heading(sheet: Any, *lines: str) -> int:
    """Return the row in which the table begins."""
    for row, line in enumerate(lines, 1):
        _put(sheet, row, 1, line)
    sheet.cell(1, 1).font = _BOLD
    return len(lines) + 2


def _table(sheet: Any, top: int, rows: Sequence[Sequence[Any]]) -> None:
    for column, cells in enumerate(zip(*rows, strict=True), 1):
        for row, cell in enumerate(cells, top):
            _put(sheet, row, column, cell)
        sheet.cell(top, column).font = _BOLD
        width = max(len(f"{cell:,.2f}" if type(cell) is float else str(cell)) for cell in cells)
        sheet.column_dimensions[get_column_letter(column)].width = min(width + 4, _WIDEST)


def _put(sheet: Any, row: int, column: int, value: Any) -> None:
    """openpyxl would take text that begins with = for a formula, and #N/A for an error."""
    is_text = isinstance(value, str)
    cell = sheet.cell(row, column, printable(value, keep="\n\t") if is_text else value)
    if is_text:
        cell.data_type, cell.quotePrefix = "s", value.startswith(("=", "+", "-", "@"))
