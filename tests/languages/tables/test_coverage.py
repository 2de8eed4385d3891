import datetime

import pytest

from progsmith.languages.tables.language import language

BY_QUARTER = 'per(quarters["day"], sum(numbers["sales"], all), all)'


def days(first, last, step=1):
    start, end = map(datetime.date.fromisoformat, (first, last))
    return [start + datetime.timedelta(n) for n in range(0, (end - start).days + 1, step)]


@pytest.fixture
def explained(library, read):
    def explain(program, dates):
        data = read("day,sales\n" + "".join(f"{day},2\n" for day in dates)).live()
        return language.explain(library.plain_trace(library.parse(program), data), data)

    return explain


def test_a_period_that_is_covered_in_part_is_noted(explained):
    dates = days("2024-02-10", "2024-11-15")
    begins = "The data covers only part of {}: it begins on 2024-02-10."
    ends = "The data covers only part of {}: it ends on 2024-11-15."
    assert explained(BY_QUARTER, dates)["notes"] == [
        begins.format("2024-Q1"),
        ends.format("2024-Q4"),
    ]
    assert explained('count(during["day", "2024-11"])', dates)["notes"] == [ends.format("2024-11")]
    assert "nothing for 2025" in explained('count(during["day", "2025"])', dates)["notes"][0]
    assert "notes" not in explained('count(during["day", "2024-Q2"])', dates)
    assert "notes" not in explained(BY_QUARTER[:-4] + 'during["day", "2024-Q3"])', dates)


@pytest.mark.parametrize(
    "dates",
    [
        days("2024-01-01", "2024-12-31"),
        days("2024-01-05", "2024-12-31", 7),
        [f"2024-{month:02}-01" for month in range(1, 13)],
        [f"2024-{month:02}-28" for month in range(1, 13)],
    ],
)
def test_a_usual_gap_at_either_end_is_no_lack(explained, dates):
    assert "notes" not in explained(BY_QUARTER, dates)


def test_a_large_table_is_asked_for_its_ends(library, make_database):
    rows = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 100001)"
    filled = "SELECT date('2024-01-01', (i / 500) || ' days') AS day, 1 AS sales FROM n"
    [data] = language.read_inputs(make_database(f"CREATE TABLE t AS {rows} {filled}")).values()
    notes = language.explain(library.plain_trace(library.parse(BY_QUARTER), data), data)["notes"]
    assert not data.is_whole
    assert notes == ["The data covers only part of 2024-Q3: it ends on 2024-07-19."]


@pytest.mark.parametrize(
    ("statistic", "name", "form"),
    [
        ("count(all)", "count", "number"),
        ("share_of_total(count(all))", "share", "share"),
        ("percent(growth_on_previous(count(all)))", "growth %", "percent"),
        ('ratio(sum(numbers["sales"], all), count(all))', "value", "number"),
    ],
)
def test_each_column_has_a_name_and_a_format(explained, statistic, name, form):
    fields = explained(f'per(months["day"], {statistic}, all)', days("2024-01-01", "2024-03-31"))
    assert (fields["columns"], fields["formats"]) == (["month", name], ["period", form])
