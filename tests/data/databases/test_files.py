import csv
import gzip
import pickle
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqlglot import exp

import progsmith
from progsmith.data.databases.database import RECORD, ROW, Field
from progsmith.data.databases.files import read_files
from progsmith.data.tables.column import PIECES, QUANTITIES, Column, as_cell


def read(folder, text, name="sales.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_files([folder / name])


def select(*fields, qualified=False):
    columns = [exp.column("any", field.table if qualified else None) for field in fields]
    for column, field in zip(columns, fields, strict=True):
        column.meta["field"] = field
    return exp.select(*columns).from_(exp.Table(this=exp.to_identifier(fields[0].table)))


def values_of(column, part):
    values = (
        column.pieces(part) if part in PIECES else column.quantities(part) if part else column.cells
    )
    if values is None:
        return None
    found = [as_cell(values[code]) if code >= 0 else None for code in column.codes]
    if part == "dates":
        return [
            d and as_cell(datetime(1970, 1, 1) + timedelta(seconds=round(d * 86400))) for d in found
        ]
    return found


def every_field(table):
    """With its values, by the column alone."""
    found = {
        Field(table.name, name, part): values_of(column, part)
        for name, column in table.columns.items()
        for part in ("", *QUANTITIES, *PIECES)
    }
    found[Field(table.name, "", ROW)] = [*range(1, table.length + 1)]
    records = [True] * table.length if table.records is None else table.records.tolist()
    found[Field(table.name, "", RECORD)] = records
    return {field: values for field, values in found.items() if values is not None}


def assert_sql_gives_every_field(tables, source, **frames):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    for name, frame in frames.items():
        connection.register(name, frame)
    for table in tables.values():
        fields = every_field(table)
        query, rows = select(*fields, qualified=True), [*zip(*fields.values(), strict=True)]
        assert pickle.loads(pickle.dumps(source)).run(query) == rows
        theirs = connection.sql(source.written(query)).fetchall()
        assert [tuple(map(as_cell, row)) for row in theirs] == rows


UNTIDY = {
    "owed.csv": 'Item,Sum,Paid\nRent,"($1,200.00)",yes\n Pay ,"$2,000.00",no\nFee,n/a,no\n',
    "europe.csv": "Was;Geld;Tag;n\nAbo;1.250,00 €;31.10.2023;1.250\nTee;3,50 €;01.11.2023;2,5\n",
    "titled.csv": "Report\n\nShop,Sales,\n,2023,2024\nElm,1,2\n,,\nOak,3,4\nTotal,4,6\n",
    "scores.csv": 'Date,Result,Venue\n4 March 2001,W 3-1,"Lima, Peru"\nTBA,L 0-2,Oslo (Norway)\n',
    "it's [a] name.csv": '"a\nb",A,a,select,row_number\n007,x,OPEN,1:02.5,1\n12,y,open,2:00,2\n',
    "bare.tsv": 'Song\tPlays\n"Help" (live)\t3\n"Big Al\t-\n7" single\t1,000,000\n',
    "repeat.csv.gz": gzip.compress(b"a,b,c\nx,1,10/31/23\na,b,c\ny,2,1/2/24 9:30 PM\n"),
    "wide.csv": "name,n\nJose\u0301,1\nZoë,2\n".encode("utf-16"),
    "header.csv": "a,b\n",
}


@pytest.mark.parametrize("name", UNTIDY)
def test_plain_duckdb_gives_every_field_of_an_untidy_file(tmp_path, name):
    tables, source, _ = read(tmp_path, UNTIDY[name], name)
    assert_sql_gives_every_field(tables, source)
    assert "VALUES" not in source.written(select(*every_field(*tables.values())))


def test_plain_duckdb_gives_every_field_of_typed_data(tmp_path):
    noon = datetime(2024, 1, 1, 12, tzinfo=UTC)
    content = pa.table({
        "wait": [timedelta(seconds=90), None],
        "ratio": pa.array([0.1, float("nan")], pa.float32()),
        "price": [Decimal("0.10"), Decimal("7.25")],
        "at": pa.array([noon, noon + timedelta(hours=3)], pa.timestamp("ns", "Asia/Tokyo")),
        "day": [date(2024, 1, 2), None],
        "id": pa.array([UUID(int=1).bytes] * 2, pa.uuid()),
        "tags": [["a", "b"], None],
        "is_open": [True, None],
        "kind": pa.array(["x", " y"]).dictionary_encode(),
        "nothing": [None, None],
    })  # fmt: skip
    pq.write_table(content, tmp_path / "a.parquet")
    tables, source, _ = read_files([tmp_path / "a.parquet"])
    assert tables["a"].columns["at"].cells == ["2024-01-01 21:00:00", "2024-01-02"]
    assert_sql_gives_every_field(tables, source)
    assert_sql_gives_every_field(*read_files({"frame": content})[:2], frame=content)


def test_a_clean_file_is_named_as_it_is_and_is_not_read_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, source, notes = read(tmp_path.relative_to(tmp_path), "Shop,Sold on,n\nElm,2024-01-05,2\n")
    monkeypatch.chdir(tmp_path.parent)
    query = select(Field("sales", "Sold on", "dates"), Field("sales", "n", "numbers"))
    path = (tmp_path / "sales.csv").resolve()
    assert (source.written(query), notes) == (f"SELECT \"Sold on\", n FROM '{path.as_posix()}'", [])
    path.unlink()
    assert source.run(query) == [("2024-01-05", 2)]


def test_each_visible_sheet_is_a_table(tmp_path):
    book = openpyxl.Workbook()
    for title in ("Plain", "Merged", "Hidden"):
        sheet = book.create_sheet(title)
        for row in [["Region", "n"], ["West", 1], ["East", 2]]:
            sheet.append(row)
    book["Merged"].merge_cells("A2:A3")
    book["Hidden"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    tables, source, _ = read_files([tmp_path / "a.xlsx"])
    assert [*tables] == ["Plain", "Merged"]
    assert source.written(select(Field("Plain", "n"))).endswith(
        "a.xlsx', sheet = 'Plain', range = 'A1:B3', header = TRUE)"
    )
    assert_sql_gives_every_field({"Merged": tables["Merged"]}, source)


@pytest.mark.parametrize(
    ("rows", "left_out"),
    [
        ("N,a,1|N,b,2|N Total,,3|S,c,5|S Total,,5|Grand Total,,8", [2, 4, 5]),
        ("All,,8|N,a,3|S,b,5", [0]),
        ("N,Subtotal,3|N,a,1|N,b,2|S,Subtotal,9|S,c,4|S,d,5", [0, 3]),
        ("1,Shell,300|2,BP,200|3,Total,250", []),
        ("x,Shell,100|y,Total,100|z,BP,50", []),
        ("x,Shell,300|y,Total,250|z,BP,200|Total,,750", [3]),
        ("2001,a,3|2002,b,4|career,,7", []),
        ("N,a,1|group,name,n|S,b,2|Total,,3", [1, 3]),
    ],
)
def test_a_total_says_so_and_adds_up(tmp_path, rows, left_out):
    tables, _, notes = read(tmp_path, "group,name,n\n" + rows.replace("|", "\n"))
    records = tables["sales"].records
    assert ([] if records is None else (~records).nonzero()[0].tolist()) == left_out
    assert bool(notes) == bool(left_out)


def test_totals_are_named_and_have_no_say_in_types(tmp_path):
    text = "Year,Sum,Rate\n2023,$5,0.5\n2024,$7,0.7\nTotal,$12,0.6\n"
    [note] = read(tmp_path, text)[2]
    assert note.endswith("sales.csv: left out as totals: 'Total' on line 4")
    found = progsmith.read_table(tmp_path / "sales.csv").to_pydict()
    assert found == {"Year": [2023, 2024], "Sum": [5, 7], "Rate": [0.5, 0.7]}


def test_dates_that_could_be_swapped_are_named_unless_semicolons_settle_them(tmp_path):
    [note] = read(tmp_path, "a,Day\nx,3/4/2024\n")[2]
    assert "whether the day or the month is first in 'Day'" in note
    assert read(tmp_path, "a;Day\nx;3/4/2024\n")[2] == []
    assert progsmith.read_table(tmp_path / "sales.csv")["Day"].to_pylist() == [date(2024, 4, 3)]


LOCALES = {
    "plain": (",", "", ".", "{}", "-{}", "%Y-%m-%d"),
    "us": (",", ",", ".", "${}", "(${})", "%m/%d/%Y"),
    "uk": ("\t", ",", ".", "£{}", "-£{}", "%d-%b-%y"),
    "de": (";", ".", ",", "{} €", "-{} €", "%d.%m.%Y"),
    "fr": (";", "\u202f", ",", "{}\xa0€", "\u2212{}\xa0€", "%d/%m/%Y"),
    "ch": (";", "'", ".", "CHF {}", "CHF {}-", "%d.%m.%y"),
}
NAMES = ["amount", "share", "day", "wait"]


def spelt(row, locale):
    amount, share, day, wait = row
    _, thousands, point, plus, minus, days = LOCALES[locale]
    digits = f"{abs(amount):,.2f}".translate({ord(","): thousands, ord("."): point})
    minutes, seconds = divmod(abs(wait), 60)
    return [
        (minus if amount < 0 else plus).format(digits),
        f"{share}%".replace(".", point),
        day.strftime(days),
        f"{'-' * (wait < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}",
    ]


@pytest.mark.parametrize("seed", range(8))
def test_every_way_to_save_a_table_gives_the_same_values(tmp_path, seed):
    pick = random.Random(seed).randrange
    rows = [
        [
            pick(-(10**size), 10**size) / 100,
            pick(-200, 1000) / 10,
            date(2020, 1, 1) + timedelta(pick(2000)),
            pick(-9000, 200_000),
        ]
        for size in (pick(2, 10) for _ in range(pick(1, 12)))
    ]
    for locale, (delimiter, *_) in LOCALES.items():
        with (tmp_path / f"{locale}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(
                [NAMES, *(spelt(r, locale) for r in rows)]
            )
    typed = [[*row[:3], timedelta(seconds=row[3])] for row in rows]
    pq.write_table(pa.table([*map(list, zip(*typed, strict=True))], NAMES), tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    book.active.append(NAMES)
    for at, (amount, share, day, wait) in enumerate(typed, 2):
        book.active.append([amount, share / 100, day, wait])
        book.active[f"A{at}"].number_format = '"$"#,##0.00_);("$"#,##0.00)'
        book.active[f"B{at}"].number_format = "0.0%"
    book.save(tmp_path / "b.xlsx")

    for path in tmp_path.iterdir():
        assert [[*row.values()] for row in progsmith.read_table(path).to_pylist()] == rows, path
    as_in_sqlite = zip(*([*row[:2], str(row[2]), row[3]] for row in rows), strict=True)
    for values, part in zip(as_in_sqlite, ["numbers", "numbers", "dates", "numbers"], strict=True):
        assert values_of(Column.of("a", values), part) == [*values]
