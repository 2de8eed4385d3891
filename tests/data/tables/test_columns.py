import math

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from progsmith import InputError
from progsmith.data.tables import cells
from progsmith.data.tables.columns import TextColumn

LONG_IDS = ["12345678901234567891", "12345678901234567892"]


def table_of(delimiter, values, beside="1"):
    return f"v{delimiter}w\n" + "".join(f'"{value}"{delimiter}"{beside}"\n' for value in values)


@pytest.mark.parametrize("numeric", [(), (0, 1)])
@pytest.mark.parametrize(
    ("delimiter", "written", "beside", "numbers"),
    [
        (",", ["700,000", "1,234"], "1", [700_000, 1234]),
        (",", ["1,08,400", "1 250", "1'250.5"], "1", [108_400, 1250, 1250.5]),
        (",", ["1,234", "0,125"], "1", [1.234, 0.125]),
        (",", ["1,234"], "2,5", [1.234]),
        (",", ["1.250", "980"], "1", [1.25, 980]),
        (",", ["\N{MINUS SIGN}4", "+2", "1e3", "\uff11\uff0e\uff15"], "1", [-4, 2, 1000, 1.5]),
        ("\t", ["1,250", "980", "12,400"], "1", [1250, 980, 12_400]),
        ("\t", ["1,234", "1,234,567"], "1", [1234, 1_234_567]),
        ("\t", ["1,234"], "2.5", [1234]),
        ("\t", ["1,234"], "2,5", [1.234]),
        ("\t", ["1.234"], "1", [1.234]),
        (";", ["1.250", "980"], "1", [1250, 980]),
        (";", ["1.250"], "2,5", [1250]),
        (";", ["1.250"], "2.5", [1.25]),
        (";", ["1.250", "0.5"], "2,5", [1.25, 0.5]),
        (";", ["1.250"] * 300 + ["1.000,5"], "1", [1250] * 300 + [1000.5]),
    ],
)
def test_a_mark_is_settled_by_its_column_or_its_file(
    read, delimiter, written, beside, numbers, numeric
):
    table = read(table_of(delimiter, written, beside), numeric=numeric)
    assert table.numbers(0).tolist() == table.typed()["v"].to_pylist() == numbers


@pytest.mark.parametrize("numeric", [(), (0, 1)])
@pytest.mark.parametrize(
    ("delimiter", "written"),
    [("\t", ["2", "1,250"]), (";", ["2", "1.250"]), (";", ["980", "1,234"])],
)
def test_a_mark_that_nothing_settles_names_its_line(read, delimiter, written, numeric):
    with pytest.raises(InputError, match=f"line 3: '{written[1]}' in column 'v' could have dec"):
        read(table_of(delimiter, written), numeric=numeric).numbers(0)


@pytest.mark.parametrize(
    "written",
    [
        ["38", "40", "XL"],
        [""] * 300 + ["late remark"],
        ["1"] * 300 + ["one"],
        ["01234", "1234"],
        ["01", "1"],
        LONG_IDS,
        ["9007199254740993", "9007199254740992"],
        ["5'10", "6'2"],
        ["555 1234", "1"],
        ["2.5", "3,4"],
        ["17,204", "09,380"],
        ["17,204", "6,902", "13,5000"],
    ],
    ids=lambda written: written[-1],
)
def test_a_column_that_floats_would_change_is_text(read, written):
    found = read(table_of(",", written)).typed()["v"].to_pylist()
    assert found == [cell or None for cell in written]


def test_two_digit_months_and_missing_values_leave_a_column_numbers(read):
    found = read(table_of(",", ["01", "12", "NA", "-", ""])).typed()["v"]
    assert found.to_pylist() == [1, 12, None, None, None]


@given(st.text("0123456789012,,.. '+-e\N{MINUS SIGN}\uff11", max_size=9))
def test_a_column_reads_a_cell_as_one_cell_is_read(cell):
    found = TextColumn(pa.array([cell]), ";").numbers(lambda: {"."}, usually_decimals=False)
    assert found.text[0] == cells.is_text(cell.strip())
    if not found.text[0]:
        value = cells.number(cell, "," if found.decimal_comma[0] else ".")
        assert found.values[0] == value or (math.isnan(value) and math.isnan(found.values[0]))


def test_accents_are_joined_to_their_letters(read):
    found = read("v,w\nJose\u0301,1\nJos\u00e9,2\n,3\n").typed()["v"].to_pylist()
    assert found == ["Jos\u00e9", "Jos\u00e9", None]


def test_every_job_gets_amounts_as_numbers(read):
    table = read(table_of(",", ["$1,200.00", "($80.50)"], beside="25%"))
    assert table.typed().to_pydict() == {"v": [1200, -80.5], "w": [25, 25]}
    assert (table.numbers(0).tolist(), table.notes()) == ([1200, -80.5], [])


@pytest.mark.parametrize(
    ("written", "cells"),
    [
        (["OPEN", "Open", "shut", "Open"], ["Open", "shut"]),
        (["aB3x", "Ab3X", "k9Zq"], ["aB3x", "Ab3X", "k9Zq"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["TRUE", "false", ""], [True, False]),
    ],
)
def test_letter_case_tells_only_codes_apart(read, written, cells):
    assert read(table_of(",", written)).column(0).cells == cells


@pytest.mark.parametrize(("other", "is_blank"), [("EMEA", False), ("Peru", True)])
def test_na_is_a_value_among_short_codes(read, other, is_blank):
    assert read(table_of(",", ["NA", other])).column(0).is_blank.tolist() == [is_blank, False]
