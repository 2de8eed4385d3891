"""Cells at the edges of their types give one answer, in memory and in the database."""

from contextlib import closing

import duckdb
import pytest

from progsmith.data.answers import Spelling, normalise, same_answer
from progsmith.data.databases.database import MOST_ROWS
from progsmith.languages.mentions import Question
from progsmith.languages.tables.algebra.frames import MEMO
from progsmith.languages.tables.language import language
from progsmith.languages.tables.linking.mentions import mentions_of

READINGS = """
CREATE TABLE readings AS FROM (VALUES
    ('inf'::DOUBLE, 50000, 60000, DATE '2024-03-01', TIMESTAMP '9999-12-31 23:59:59.999999'),
    ('nan', 1, 1, '2024-05-01', '2020-01-01'), (2, 1, 1, '2023-05-01', '2021-01-01'),
    (3, 1, 1, '2023-06-01', '2022-01-01')
) AS given(x, qty, price, placed, until)
"""
VISITS = f"""
CREATE TABLE visits AS SELECT
    1234567890123000000 + i AS id, ['male', 'female', 'Coca-Cola Zero'][1 + i % 3] AS who,
    CASE WHEN i = 7 THEN 'nan'::DOUBLE ELSE 1 END AS paid
FROM range({MOST_ROWS + 2}) AS numbers(i)
"""


@pytest.fixture
def duck(read, make_database, tmp_path):
    def made_by(script):
        with closing(duckdb.connect(file := tmp_path / "odd.duckdb")) as connection:
            connection.execute(script)
        return read(file)

    return made_by


def test_nan_large_products_and_the_end_of_time(run, duck):
    data = duck(READINGS)
    for program, answer in [
        ('sum(numbers["x"], all)', 5),
        ('amount(numbers["x"], largest(numbers["x"], all))', 3),
        ('count(blank(column["x"]))', 2),
        ('sum(times(numbers["qty"], numbers["price"]), all)', 3_000_000_003),
        ('count(containing["placed", "2024"])', 2),
        ('count(at_least(dates["until"], date["9999-12-31"]))', 1),
        ('exceeds(dates["placed"], where["x", "3"], number[2024])', False),
        ('exceeds(dates["placed"], where["x", "3"], date["2023-05"])', True),
    ]:
        in_memory, live = run(program, data), run(program, language.original(data))
        assert normalise(in_memory) == normalise(live) == normalise(answer), program
    assert run('maximum(dates["until"], all)', data) == "9999-12-31 23:59:59"


def test_large_data_has_whole_words_exact_ids_and_no_nan(run, duck):
    data, third = duck(VISITS), (MOST_ROWS + 2) // 3
    assert run('count(containing["who", "male"])', data) == third
    assert run('count(containing["who", "coca cola"])', data) == third
    assert run('count(where["id", "1234567890123077777"])', data) == 1
    assert run('sum(numbers["paid"], all)', data) == MOST_ROWS + 1
    assert run('in_order(values(column["who"], all))', data) == ("Coca-Cola Zero", "female", "male")


@pytest.mark.parametrize("kind", ["sqlite", "duckdb", "postgres"])
def test_none_ranks_and_words_in_every_engine(run, shop, kind):
    data, _ = shop(kind)
    name, second = 'column["customers.name"]', 'nth(number[2], smallest(numbers["age"], all))'
    for program, answer in [
        ('count(and(table["regions"], none(more_than(numbers["amount"], number[99]))))', 3),
        # The youngest has no region, and still takes the first place.
        (f'values(also({name}, column["regions.name"]), {second})', [("Ann", "North")]),
        ('count(containing["regions.name", "nor"])', 0),
        ('whole_rows(less_than(numbers["age"], number[1]))', []),
    ]:
        for given in run(program, data), run(program, language.original(data)):
            assert same_answer(given, normalise(answer)), (program, given)


def test_an_empty_result_of_several_columns_is_the_empty_answer(library, medals):
    program = library.parse('whole_rows(less_than(numbers["Gold"], number[1]))')
    assert same_answer(library.run(program, medals), normalise([]))


def test_what_is_remembered_changes_no_value(library, medals):
    def value(text):
        return library.run(library.parse(text), medals)

    south = value('where["Region", "South"]')
    MEMO.clear()
    assert south.overlaps(value('where["Nation", "Peru"]'))


def test_a_long_cell_is_not_cut_inside_a_word(read):
    data = read(f"Review,Stars\n{'x' * 396} carpet,1\nmy car is red,2\n")
    [found] = mentions_of(data, Question("How many stars has the car?"))["where"]
    assert found.choice == ("Review", "my car is red")


def test_cells_that_only_look_like_numbers_are_given_as_they_are():
    spell = Spelling({}, False).spell
    assert spell({1234567890123456789, 1234567890123456788}) == [
        1234567890123456788,
        1234567890123456789,
    ]
    assert spell({"1.10", "+4712345678"}) == ["+4712345678", "1.10"]


def test_letter_case_is_passed_over_only_where_the_data_lacks_that_spelling(
    make_database, read, run, monkeypatch
):
    monkeypatch.setattr("progsmith.data.databases.reading.MOST_ROWS", 10)
    script = """CREATE TABLE visits AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
        SELECT CASE WHEN i = 2 THEN 'Rome' WHEN i % 3 = 0 THEN 'rome' WHEN i % 3 = 1 THEN 'Oslo'
               ELSE 'Town ' || i END AS town FROM n"""
    sample = read(make_database(script))
    assert "Rome" not in sample.tables["visits"].columns["town"].texts
    assert run('count(where["town", "Rome"])', sample) == 1
    assert run('count(where["TOWN", "OSLO"])', sample) == 1000
