import gzip

import pyarrow.csv
import pyarrow.parquet
import pytest

from progsmith import InputError
from progsmith.languages.formulas.table import TableSettings, read_columns, read_training


def read(path, **settings):
    return read_training(path, TableSettings(**settings))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "My results\n\n" + text.replace("\n", "\n\n"),
        lambda text: "".join(f"{at or ''},{line}\n" for at, line in enumerate(text.splitlines())),
    ],
)
def test_a_table_as_people_save_it_reads_the_same(table, saved):
    clean = read(table).fingerprint()
    table.write_bytes(saved(table.read_text()).encode())
    assert read(table.parent).fingerprint() == clean


def test_parquet_reads_the_same(table):
    parquet = table.with_suffix(".parquet")
    pyarrow.parquet.write_table(pyarrow.csv.read_csv(table), parquet)
    assert read(parquet).fingerprint() == read(table).fingerprint()
    with pytest.raises(InputError, match=r"found 'table\.csv', 'table\.parquet'"):
        read(table.parent)


def test_the_target_is_the_last_column_unless_it_is_named(table):
    assert (read(table).target, list(read(table).features)) == ("y", ["a", "b"])
    assert "the target is the last column, 'y'" in read(table).warnings[0]
    chosen = read(table, target="A", features="y")
    assert (chosen.target, list(chosen.features)) == ("a", ["y"])


def test_what_is_left_out_is_reported(table):
    header, *lines = table.read_text().splitlines()
    rows = [f"who,one,{header}", "Ann,1,,1,2", *(f"Bo,1,{line}" for line in lines)]
    table.write_text("\n".join(rows))
    found = read(table, target="y")
    assert (len(found), list(found.features)) == (40, ["a", "b"])
    causes = (
        "'who' is not numbers",
        "'one' never varies",
        "1 of 41 rows, which lack a value for 'a'",
    )
    assert all(cause in line for cause, line in zip(causes, found.warnings, strict=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("1,2\n3,4\n", "no header"),
        ("a,y\n", "no rows"),
        ("y\n1\n2\n", "two named columns"),
        ("a,y\n1,2\n2,3\n", "2 whole rows, but learning needs 10"),
        ("a,y\n" + "1,2\n2,2\n" * 6, "the target 'y' never varies"),
        ("a,y\n" + "1,2\n1,3\n" * 6, "no column of numbers varies"),
        ("a,y\n" + "1,2\n" * 6 + "one,3\n", "line 8: 'one' in column 'a' is not a number"),
        ("a,y\n" + "1,cat\n2,dog\n" * 6, "line 1: the target 'y' is not numbers"),
        (",".join(f"x{n}" for n in range(102)) + "\n" + "1," * 101 + "1\n", "the limit is 100"),
    ],
)
def test_a_bad_table_gets_an_error_with_its_place_and_cause(table, text, cause):
    table.write_text(text)
    with pytest.raises(InputError, match=rf"table\.csv.*{cause}"):
        read(table)


def test_columns_are_matched_by_name_and_an_absent_one_is_named(table):
    table.write_text("x_11,Nose Speed,x_1\n1,2,3\n")
    columns, _ = read_columns(table, ["x_1", "nose speed", "x_11"])
    assert [values[0] for values in columns.values()] == [3, 2, 1]
    with pytest.raises(InputError, match="no column is named 'x1'"):
        read_columns(table, ["x1", "x_1"])


@pytest.mark.parametrize(
    ("header", "features"),
    [("450,550,y", ["450", "550"]), ("a,a,y", ["a", "a_2"]), ("a,,y", ["a", "column_2"])],
)
def test_features_may_be_named_by_numbers_or_twice_or_not_at_all(table, header, features):
    clean = read(table).fingerprint()
    table.write_text(table.read_text().replace("a,b,y", f"Spectra\n{header}"))
    found = read(table)
    assert (list(found.features), found.fingerprint()) == (features, clean)
    assert "the header is on line 2" in found.warnings[0]


def test_a_gzipped_table_is_read_and_any_file_that_is_passed_over_is_named(table):
    clean = read(table).fingerprint()
    table.with_name("more.csv.gz").write_bytes(gzip.compress(table.read_bytes()))
    assert "not read: 'more.csv.gz'" in read(table.parent).warnings[0]
    table.unlink()
    assert read(table.parent).fingerprint() == clean


def test_a_row_of_missing_values_keeps_its_place_and_a_blank_row_does_not(table):
    table.write_text("a,b\n1,2\nNA,NA\n\n3,4\n")
    columns, count = read_columns(table, ["a", "b"])
    assert (count, columns["a"][2]) == (3, 3)


def test_a_row_of_totals_and_a_row_of_no_units_are_left_out(table):
    clean, (header, *lines) = read(table), table.read_text().splitlines()
    sums = [
        sum(map(float, cells)) for cells in zip(*(row.split(",") for row in lines), strict=True)
    ]
    rows = [f"who,{header}", ",-,-,-", *(f"Bo,{row}" for row in lines)]
    table.write_text("\n".join([*rows, ",".join(map(str, ["Total", *sums]))]))
    assert read(table).fingerprint() == clean.fingerprint()
    assert any("line 43: totals are left out" in note for note in read(table).warnings)
