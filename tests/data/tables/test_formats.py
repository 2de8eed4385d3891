import gzip
import io
import re
import zipfile
from datetime import date, timedelta
from decimal import Decimal
from uuid import UUID

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from progsmith import InputError
from progsmith.common import files
from progsmith.data.tables import formats

COLUMNS = {"town": ["Lima, Peru", "Oslo"], "price": [1.125, None], "count": [1250, 2]}
CSV = 'town,price,count\n"Lima, Peru",1.125,1250\nOslo,,2\n'
ROWS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]


def workbook(rows, change=lambda book: None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book)
    book.save(saved)
    return saved.getvalue()


def parquet(columns):
    pq.write_table(pa.table(columns), saved := io.BytesIO())
    return saved.getvalue()


SAVED = {
    "a.csv": CSV,
    "spaced.csv": 'town, price, count\n "Lima, Peru", 1.125, "1250"\n "Oslo", , 2\n',
    "a.CSV.GZ": gzip.compress(CSV.encode("utf-16")),
    "a.tsv.gz": gzip.compress(b"town\tprice\tcount\rLima, Peru\t1.125\t1 250\rOslo\t\t2"),
    "a.parquet": parquet(COLUMNS),
    "a.xlsx": workbook(ROWS),
    "titled.xlsx": workbook([["Sales"], [], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_format_gives_the_same_columns(read, name):
    assert read(SAVED[name], name).typed().to_pydict() == COLUMNS


def test_a_quote_after_a_space_still_opens_a_cell(read):
    assert read('a,b\n1, "x"\n').texts(1) == ["x"]


def test_lines_within_a_cell_are_counted(read):
    table = read('a,b\n"one\ntwo",1\n\nthree,2\n')
    assert (table.texts(0), table.place(1)) == (["one\ntwo", "three"], "line 5")


def test_long_ids_in_parquet_are_kept_apart(read):
    found = read(parquet({"id": [2**60, 2**60 + 1]}), "a.parquet").typed()["id"].to_pylist()
    assert found == [str(2**60), str(2**60 + 1)]


def test_a_workbooks_cells_read_as_they_are_shown(read):
    def padded(book):
        book.active["A2"].number_format = "00000"

    rows = [list("abcd"), [1234, date(2024, 3, 1), timedelta(hours=25, seconds=1.5), True]]
    [found] = read(workbook(rows, padded), "a.xlsx").typed().to_pylist()
    assert list(found.values()) == ["01234", "2024-03-01", "25:00:01.500", "TRUE"]


def test_the_first_visible_sheet_with_cells_is_read_and_the_others_are_named(read):
    def sheets(book):
        for title in ("Hidden", "May", "June"):
            book.create_sheet(title).append([title])
        book["Hidden"].sheet_state = "hidden"

    head = read(workbook([], sheets), "a.xlsx").head
    assert head.names == ["May"]
    assert head.notes()[0].endswith("read the sheet 'May', and not 'June'")


def far_cell(book):
    book.active["XFD5000"] = "stray"


FAULTY = {
    "open.csv": ('a,b\n1,"two\n3,4\n', "line 2: a quote is never closed"),
    "wide.csv": ("a,b\nx,1\ny,2,3\nz,4\n", "line 3: 3 cells under 2 columns"),
    "unnamed.csv": ("a,b\nx,1,2\ny,3,4\n", "line 2: 3 cells under 2 columns"),
    "late.csv": (b"a,b\n" + b"x,1\n" * 9000 + b"\xe9,2\n", "line 9002: not UTF-8"),
    "plain.csv.gz": (CSV, "not a whole gzip file"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "not a whole gzip file"),
    "cut.xlsx": (workbook(ROWS)[:-99], r"not a whole \.xlsx workbook"),
    "empty.xlsx": (workbook([]), "empty"),
    "formula.xlsx": (workbook([["a", "b"], [1, "=A2*2"]]), "cell B2: the formula has no saved"),
    "far.xlsx": (workbook(ROWS, far_cell), "16,384 columns; the limit"),
    "old.xls": ("", "Save it as one of"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_bad_file_gets_its_place_and_its_cause(read, name):
    content, cause = FAULTY[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(content, name)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_limits_hold_for_what_a_small_file_unpacks_to(read, monkeypatch, name):
    texts = [f"{n}{'x' * 30_000}" for n in range(50)]
    content = workbook(zip(["a", *texts])) if name == "a.xlsx" else parquet({"a": texts})
    monkeypatch.setattr(formats, "MAX_CELLS", 49)
    with pytest.raises(InputError, match="limit of 49 cells"):
        read(content, name)
    monkeypatch.setattr(files.check_size, "__defaults__", (1024**2, 0))
    with pytest.raises(InputError, match="limit of 1 MiB once decompressed"):
        read(content, name)


def test_a_bare_quote_between_tabs_is_text(read):
    titles = ['"Help" (live)', '"Big Al', "plain", '7" single']
    assert read("a\tb\n" + "".join(f"{title}\t1\n" for title in titles), "a.tsv").texts(0) == titles
    assert read('a\tb\n"x\ny"\t1\n"say ""hi"""\t2\n', "a.tsv").texts(0) == ["x\ny", 'say "hi"']
    with pytest.raises(InputError, match="line 2: a quote is never closed"):
        read('a,b\n"Big Al,1\nplain,2\n7" single,3\n')


def test_a_merged_cell_belongs_to_each_of_its_rows_and_a_merged_title_is_no_header(read):
    def merged(book):
        for cells in ("A1:C1", "A3:A5"):
            book.active.merge_cells(cells)
        book.active.row_dimensions[4].hidden = True

    rows = [
        ["Sales"],
        list("abc"),
        ["West", "x", 1],
        [None, "y", 2],
        [None, "z", 3],
        [None, "w", 4],
    ]
    table = read(workbook(rows, merged), "a.xlsx")
    assert table.texts(0) == ["West", "West", "West", ""]
    assert table.notes()[0].endswith("hidden rows are read too, and 'Sheet' has 1")


@pytest.mark.parametrize(
    ("value", "style", "meant"),
    [
        (0.07, "0%", 7),
        (0.07, '0.00"%"', 0.07),
        ("#DIV/0!", "General", None),
        (-1 / 48, "[h]:mm:ss", -1800),
        (1.25, "h:mm:ss", 108_000),
        (0.5, "h:mm", 43_200),
    ],
)
def test_a_workbooks_number_is_the_one_that_it_shows(read, value, style, meant):
    def styled(book):
        book.active["B2"].number_format = book.active["B3"].number_format = style

    column = read(workbook([["a", "b"], ["x", value], ["y", 0]], styled), "a.xlsx").column(1)
    found = [column.quantities("numbers")[code] if code >= 0 else None for code in column.codes]
    assert (column.kind, found) == ("number", [meant, 0])


def test_a_workbooks_escapes_are_undone(read):
    assert read(workbook([["a"], ["b_x000D_\nc"]]), "a.xlsx").texts(0) == ["b\nc"]


def test_formulas_that_were_all_saved_as_zero_are_refused(read):
    def saved_with(value):
        made, saved = zipfile.ZipFile(io.BytesIO(FAULTY["formula.xlsx"][0])), io.BytesIO()
        with zipfile.ZipFile(saved, "w") as archive:
            for name in made.namelist():
                archive.writestr(name, re.sub(rb"<v ?/>|<v></v>", value, made.read(name)))
        return saved.getvalue()

    assert read(saved_with(b"<v>2</v>"), "a.xlsx").texts(1) == ["2"]
    with pytest.raises(InputError, match="cell B2: the formula has no saved value"):
        read(saved_with(b"<v>0</v>"), "a.xlsx")


def test_parquets_own_types_become_plain_cells(read):
    columns = {
        "wait": pa.array([timedelta(seconds=90)], pa.duration("ns")),
        "price": pa.array([Decimal(0)], pa.decimal128(38, 18)),
        "id": pa.array([UUID(int=1).bytes], pa.uuid()),
        "tags": [["a", "b"]],
        "__index_level_0__": [500],
    }
    table = read(parquet(columns), "a.parquet")
    found = [table.column(at).cells for at in table.used_columns]
    assert found == [[90], [0], [str(UUID(int=1))], ['["a","b"]']]
    assert table.numbers(0).tolist() == [90]
