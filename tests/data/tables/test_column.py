import pickle
import subprocess
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from math import nan
from uuid import UUID

import numpy as np
import pytest

from progsmith.data.dates import EPOCH, find_date
from progsmith.data.numerals import WORDS
from progsmith.data.tables.column import Column, share_date_order


def in_file(*cells):
    return Column("a", cells, np.arange(len(cells)))


def days(*dates):
    return [(date.fromisoformat(day) - EPOCH).days for day in dates]


@pytest.mark.parametrize(
    ("cells", "kind", "numbers"),
    [
        *(
            ((owed, "4.75"), "number", [-1200, 4.75])
            for owed in ["($1,200.00)", "(1200.00)", "1200.00-", "$-1,200.00", "EUR -1200"]
        ),
        (("1.250,00 €", "3,50 €"), "number", [1250, 3.5]),
        (("1.250 €", "980 €"), "number", [1250, 980]),
        (("€ -1.250,5", "€ 1.250"), "number", [-1250.5, 1250]),
        (("CHF 1'250.50", "n/a"), "number", [1250.5, nan]),
        (("16,416 kg", "2,100 kg", "13,50 kg"), "text", [16416, 2100, 13.5]),
        (("25%", "(3%)"), "number", [25, -3]),
        (("$1.2M", "$900K"), "number", [1.2e6, 9e5]),
        (("8,611 m", "12 m"), "number", [8611, 12]),
        (("-0:30:00", "30:00:00", "1:02.5"), "number", [-1800, 108_000, 62.5]),
        (("2.5E-08", "<0.001"), "text", [2.5e-8, 0.001]),
        (("2 million", "3 kg"), "text", [2e6, 3]),
        (("1", "(2)", "3"), "text", [1, 2, 3]),
        (("01234", "98765"), "text", [1234, 98765]),
        (("Item 17", "Item 18"), "text", None),
        (("Lima", "Oslo", "Route 66 west"), "text", None),
    ],
)
def test_a_columns_kind_and_numbers(cells, kind, numbers):
    column = in_file(*cells)
    assert column.kind == kind
    np.testing.assert_equal(column.quantities("numbers"), numbers)


def test_untidy_cells_have_parts():
    scores, places = in_file("W 3-1", "1999-02", "-"), in_file("Lima, Peru", "Oslo (Norway)", "Ica")
    np.testing.assert_equal(scores.quantities("second_numbers"), [1, 2, nan])
    np.testing.assert_equal(scores.quantities("spans"), [2, 3, nan])
    assert places.pieces("first_parts") == ["Lima", "Oslo", "Ica"]
    assert places.pieces("last_parts") == ["Peru", "Norway", "Ica"]


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (("31-Oct-23", "08-Dec-99"), ("2023-10-31", "1999-12-08")),
        (("10/31/23", "12/8/22"), ("2023-10-31", "2022-12-08")),
        (("31/10/2023", "12/8/2022"), ("2023-10-31", "2022-08-12")),
        (("03.04.24", "05.06.2024"), ("2024-04-03", "2024-06-05")),
        (("2023-12", "2024-01"), ("2023-12-01", "2024-01-01")),
        (("Monday, 4 March 2024", "March 5, 2024"), ("2024-03-04", "2024-03-05")),
    ],
)
def test_dates(cells, meant):
    column = in_file(*cells)
    assert (column.kind, column.has_ambiguous_dates) == ("date", False)
    assert column.quantities("dates").tolist() == days(*meant)


@pytest.mark.parametrize("cell", ["1970-01-02 18:00", "1970-01-02T18:00:00Z", "1/2/1970 6:00 PM"])
def test_the_time_of_day_is_a_fraction(cell):
    assert (in_file(cell).kind, in_file(cell).quantities("dates").tolist()) == ("date", [1.75])


def test_a_question_may_name_a_month_a_time_or_any_number_below_a_hundred():
    assert find_date("in march 2024")[0].is_month
    found, (start, end) = find_date(asked := "after 4 march 2024 at 6 pm?")
    assert (found.is_month, found.seconds, asked[start:end]) == (False, 64_800, asked[6:-1])
    assert [WORDS[word] for word in ("thirteen", "forty", "ninety")] == [13, 40, 90]


def test_other_columns_or_the_order_of_the_rows_settle_the_order_of_day_and_month():
    unsure = in_file("3/4/2024", "1/2/2024")
    assert unsure.has_ambiguous_dates and share_date_order([unsure]) == [unsure]
    assert unsure.day_first is None
    assert share_date_order([unsure, in_file("25/4/2024")]) == []
    assert unsure.day_first
    assert unsure.quantities("dates").tolist() == days("2024-04-03", "2024-02-01")

    diary = in_file("5/1/2024", "9/1/2024", "2/2/2024", "8/2/2024", "1/3/2024")
    assert (diary.day_first, diary.has_ambiguous_dates) == (True, False)
    assert in_file(*(f"1/{at}/2024" for at in range(1, 9))).has_ambiguous_dates


def test_a_databases_text_stays_as_it_is():
    column = Column.of("a", [" x", "X", "x", "None", "", None, "Jose\u0301"])
    assert column.cells == [" x", "X", "x", "None", "", "Jose\u0301"]
    assert (column.is_blank.nonzero()[0].tolist(), column.has_missing) == ([4], True)
    np.testing.assert_equal(Column.of("a", [3, "", "4.5"]).quantities("numbers"), [3, nan, 4.5])


@pytest.mark.parametrize(
    ("value", "cell", "kind"),
    [
        (Decimal("1.50"), 1.5, "number"),
        (Decimal(2**60 + 1), 2**60 + 1, "number"),
        (date(2024, 3, 4), "2024-03-04", "date"),
        (datetime(2024, 3, 4, 5, 6), "2024-03-04 05:06:00", "date"),
        (timedelta(minutes=-30), -1800, "number"),
        (UUID(int=7), str(UUID(int=7)), "text"),
        (b"\xab", "ab", "text"),
        (True, True, "truth"),
    ],
)
def test_a_drivers_values_become_cells(value, cell, kind):
    column = pickle.loads(pickle.dumps(Column.of("a", [value, None])))
    assert (column.cells, column.kind) == ([cell], kind)


def test_it_needs_no_arrow():
    script = "import sys; sys.modules['pyarrow'] = None; import progsmith.data.tables.column"
    subprocess.run([sys.executable, "-c", script], check=True)
