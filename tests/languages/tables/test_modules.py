import math

import pytest

from progsmith.languages.mentions import Question
from progsmith.languages.module import Undefined
from progsmith.languages.tables.answers import same_answer
from progsmith.languages.tables.language import language
from progsmith.languages.tables.loading import MANY_ROWS
from progsmith.languages.tables.mentions import linked

SOUTH, CHAD = 'where["Region", "South"]', 'where["Nation", "Chad"]'


@pytest.mark.parametrize(
    ("program", "rows"),
    [
        ("all", "rows 1, 2, 3, 4, 5"),
        ('where["Nation", "Total"]', "row 6"),
        ('containing["Venue", "norway"]', "rows 2, 4, 5"),
        (f"next({SOUTH})", "rows 2, 4"),
        (f"previous({CHAD})", "row 1"),
        (f"between({CHAD}, last(all))", "rows 3, 4"),
        (f"top(number[2], {SOUTH})", "rows 1, 3"),
        (f"nth(number[3], {SOUTH})", "row 5"),
        ('streak(not(where["Nation", "Chad"]))', "rows 3, 4, 5"),
        (f"and({SOUTH}, {CHAD})", "no rows"),
        ('largest(numbers["Gold"], all)', "rows 2, 3"),
        ('smallest(spans["Score"], all)', "row 3"),
        ('more_than(numbers["Silver"], numbers["Gold"])', "rows 2, 5"),
        ('less_than(dates["Date"], date["2002-05-01"])', "rows 1, 2"),
        ('same(last_parts["Venue"], first(all))', "row 3"),
        ('blank(column["Region"])', "row 4"),
    ],
)
def test_modules_pick_rows(run, medals, program, rows):
    assert language.describe(run(program, medals), "Rows", medals) == rows


@pytest.mark.parametrize(
    ("program", "answer"),
    [
        ('sum(numbers["Gold"], all)', 16),
        (f'average(numbers["Silver"], {SOUTH})', 4),
        ('distinct(column["Region"], all)', 2),
        ('commonest(last_parts["Venue"], all)', {"Norway"}),
        (f'amount(years["Date"], {CHAD})', 2001),
        ('spread(dates["Date"], top(number[2], all))', 5),
        (f'difference(gaps["Gold", "Silver"], {CHAD}, last(all))', 5),
        (f"header_of_largest({CHAD})", {"Silver"}),
        (f"outnumbers({SOUTH}, number[3])", False),
    ],
)
def test_modules_give_answers(run, medals, program, answer):
    assert run(program, medals) == answer


def test_a_missing_column_has_a_reason(run, medals):
    with pytest.raises(Undefined, match=r"no column 'Gild'.*Gold"):
        run('count(filled(column["Gild"]))', medals)


def test_totals_and_repeats_of_the_header_are_no_records(run, read):
    table = read("Team,Wins\nAjax,2\nTeam,Wins\nTotal Recall,3\nGrand total:,5\n")
    assert language.describe(table.records, "Rows", table) == "rows 1, 3"


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2 Jan 1970", "February 1, 1970", "1970-01-03 10:00"], [1, 31, 2]),
        (["1/2/1970", "1/3/1970"], [1, 2]),
        (["1/2/1970", "13/1/1970"], [31, 12]),
        (["31-Jan-70", "1/31/70", "1-Jan-00"], [30, 30, 10957]),
        (["1970-02-30", "1970-01-01"], [math.nan, 0]),
    ],
)
def test_the_dates_in_a_column(read, cells, days):
    column = read("When,n\n" + "".join(f'"{cell}",1\n' for cell in cells)).columns["When"]
    assert column.dates.values.tolist() == pytest.approx(days, nan_ok=True)
    assert column.numbers is None


@pytest.mark.parametrize(
    ("given", "wanted", "is_same"),
    [
        (frozenset(["José (captain)"]), "jose", True),
        (frozenset(["“Help”[2]"]), "help", True),
        (3, "3 years", True),
        (1.25, "1,25 m", True),
        (125, "1,25 m", False),
        (1250.5, "1.250,5", True),
        (frozenset(["A", "B"]), frozenset("ab"), True),
        (frozenset(["A", "B"]), "a", False),
        (True, "yes", True),
        (3, 3.5, False),
    ],
)
def test_answers_are_compared_as_people_write_them(given, wanted, is_same):
    assert same_answer(given, wanted) == is_same


@pytest.mark.parametrize(
    ("question", "numbers"),
    [
        ("Who came second, with thirteen or 1,500?", [1500, 2, 13]),
        ("Over Sixty-five, under -9, or two million?", [-9, 65, 2_000_000]),
        ("Half a million, $390+ million, or 5 in billion rials?", [390e6, 5, 500_000]),
    ],
)
def test_the_numbers_in_a_question(medals, question, numbers):
    assert [found.choice for found in linked(medals, Question(question)).numbers()] == numbers


@pytest.mark.parametrize("cell", ["EUR -12", "$-12", "F-12", "($12.00)", "No.12", "1.2e1", "#12"])
def test_a_long_column_has_the_numbers_of_a_short_one(read, cell):
    short, long = (read("A,B\n" + f"{cell},x\nnone,x\n" * rows) for rows in (1, MANY_ROWS))
    assert short.columns["A"].numbers.values[0] == long.columns["A"].numbers.values[0]


@pytest.mark.parametrize("repeats", [1, MANY_ROWS])
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$2,000.00", "($1,200.00)", "$(5)", "(80)"], [2000, -1200, -5, -80]),
        (["2000.00", "(1200.00)", "310.25-"], [2000, -1200, -310.25]),
        (["2,000", "(1,200)", "(500)"], [2000, -1200, -500]),
        (["(1.200,00 €)", "(3,50 €)"], [-1200, -3.5]),
        (["7.8", "0.90", "(4.0)"], [7.8, 0.9, 4]),
        (["1", "(2)", "2009-"], [1, 2, 2009]),
        (["(0.05)", "(0.12)"], [0.05, 0.12]),
        (["-1.25", "(0.05)"], [-1.25, 0.05]),
    ],
)
def test_brackets_are_a_minus_only_in_a_column_of_money(read, cells, numbers, repeats):
    table = read("A,B\n" + "".join(f'"{cell}",x\n' for cell in cells) * repeats)
    assert table.columns["A"].numbers.values[: len(cells)].tolist() == numbers


@pytest.mark.parametrize(
    ("others", "day"),
    [("", 1), ("13/1/70", 31), ("19/25/97", 1), ("13/1/70 1/13/70 1/14/70", 1)],
)
def test_a_mistyped_date_does_not_turn_its_column_round(read, others, day):
    table = read("\n".join(["When", "1/2/70", *others.split()]))
    assert table.columns["When"].dates.values[0] == day


def test_a_date_that_can_be_read_in_only_one_order_is_read_so(read):
    table = read("When\n1/13/70\n1/14/70\n15/1/70\n")
    assert table.columns["When"].dates.values.tolist() == [12, 13, 14]
