import datetime

import pytest

from progsmith.data.answers import Ordered, normalise, same_answer
from progsmith.data.databases.database import MOST_ROWS
from progsmith.languages.module import Undefined
from progsmith.languages.tables.language import language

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
        ('commonest(last_parts["Venue"], all)', "Norway"),
        (f'amount(years["Date"], {CHAD})', 2001),
        ('spread(dates["Date"], top(number[2], all))', 5),
        (f'difference(gaps["Gold", "Silver"], {CHAD}, last(all))', 5),
        (
            'values(column["Nation"], top(number[2], largest(numbers["Silver"], all)))',
            ("Cuba", "Chad"),
        ),
        ('values(column["Nation"], nth(number[2], last(all)))', "Mali"),
        ('sum(times(numbers["Gold"], numbers["Silver"]), all)', 66),
        (f"header_of_largest({CHAD})", "Silver"),
        (f"outnumbers({SOUTH}, number[3])", False),
    ],
)
def test_modules_give_answers(run, medals, program, answer):
    assert run(program, medals) == answer


def test_a_missing_column_has_a_reason(run, medals):
    with pytest.raises(Undefined, match=r"no column 'Gild'.*Gold"):
        run('count(filled(column["Gild"]))', medals)


ORDERS = """\
Order,Placed,Paid
7,2024-03-05,10
3,2024-04-01 14:30,20
9,2023-12-31,40
"""


@pytest.mark.parametrize(
    ("rows", "order"),
    [
        ("last(all)", 3),
        ("first(all)", 9),
        ("bottommost(all)", 9),
        ('during["Placed", "2024-Q2"]', 3),
        ('during["Placed", "--12"]', 9),
        ('during["Placed", "Tuesday"]', 7),
        ('more_than(dates["Placed"], date["2024-03"])', 3),
        ('at_most(dates["Placed"], number[2023])', 9),
        ('more_than(dates["Placed"], date["2024-04-01T14:00"])', 3),
        ('more_than(dates["Placed"], date["-T12:00"])', 3),
    ],
)
def test_time_goes_by_the_dates_however_the_file_is_sorted(run, read, rows, order):
    assert run(f'values(column["Order"], {rows})', read(ORDERS)) == order


def test_last_year_is_counted_from_today(run, read):
    year = datetime.date.today().year
    table = read(f"Day,Paid\n{year - 2}-12-31,1\n{year - 1}-12-31,2\n{year}-01-01,4\n")
    assert run('sum(numbers["Paid"], during["Day", "last year"])', table) == 2


NAME, REGION, AMOUNT = 'column["customers.name"]', 'column["regions.name"]', 'numbers["amount"]'
ORDER_COUNT, SALES = 'count(table["orders"])', f"sum({AMOUNT}, all)"
Y2023, Y2024 = 'during["placed", "2023"]', 'during["placed", "2024"]'
CARD, CASH = 'where["group", "card"]', 'where["group", "cash"]'

ON_THE_SHOP = [
    (f'sum({AMOUNT}, where["regions.name", "North"])', 75.5),
    # Ann has two payments, and three orders: neither multiplies the other.
    (f'sum({AMOUNT}, table["payments"])', 75.5),
    ('average(numbers["age"], table["orders"])', 121 / 3),
    (f'count(and(table["customers"], {Y2024}))', 3),
    (
        f'per({NAME}, beside({SALES}, sum(numbers["paid"], all)), where["tier", "gold"])',
        {("Ann", 35.5, 16), ("O'Neil", 20, None)},
    ),
    (f"per({REGION}, {ORDER_COUNT}, all)", {("North", 4), ("South", 2)}),
    (f"per({REGION}, even_none({ORDER_COUNT}), all)", {("North", 4), ("South", 2), ("West", 0)}),
    (f"per({REGION}, median({AMOUNT}, all), all)", {("North", 15), ("South", 20)}),
    (f"values({NAME}, at_least({ORDER_COUNT}, number[2]))", {"Ann", "O'Neil"}),
    (f"values({NAME}, top(number[2], largest({SALES}, all)))", Ordered(["Ben", "Ann"])),
    (f'values({NAME}, none(table["orders"]))', {"Dee", "Eve"}),
    (f"values({NAME}, both({CARD}, {CASH}))", "Ann"),
    (f'values({NAME}, or({CASH}, where["tier", "50%"]))', {"Ann", "Eve"}),
    (f'values({NAME}, more_than(numbers["age"], average(numbers["age"], all)))', {"Ben", "O'Neil"}),
    (f'descending(values({NAME}, {CARD}), column["age"])', Ordered(["Ben", "Ann", "Dee"])),
    (
        f"values({NAME}, within({REGION}, largest({SALES}, all)))",
        {("North", "Ben"), ("South", "O'Neil")},
    ),
    (f"average(per({NAME}, {ORDER_COUNT}, all), all)", 2),
    (f'percent(share({ORDER_COUNT}, where["regions.name", "South"]))', 100 / 3),
    (f"change({SALES}, {Y2024}, {Y2023})", -44.5),
    (f"growth({ORDER_COUNT}, {Y2023}, {Y2024})", 1),
    (f'per(years["placed"], share_of_total({ORDER_COUNT}), all)', {(2023, 1 / 3), (2024, 2 / 3)}),
    (
        f'per(quarters["placed"], growth_on_previous({ORDER_COUNT}), {Y2024})',
        {("2024-Q1", None), ("2024-Q2", -2 / 3)},
    ),
    (f"exists(more_than({SALES}, number[95]))", True),
    (f'every(table["orders"], {Y2024})', False),
    ('count(via(link["packer"], where["staff.name", "Di"]))', 3),
    ('values(linked(link["boss"], column["staff.name"]), where["staff.name", "Di"])', "Bo"),
    ('values(column["orders.id"], last(table["orders"]))', 3),
]


@pytest.mark.parametrize("kind", ["sqlite", "duckdb", "postgres"])
def test_programs_on_a_database_in_memory_and_in_its_own_engine(run, shop, kind):
    data, _ = shop(kind)
    for program, answer in ON_THE_SHOP:
        for given in run(program, data), run(program, language.original(data)):
            assert same_answer(given, normalise(answer)), (program, given)


def test_a_database_has_no_order_of_rows(run, shop):
    with pytest.raises(Undefined, match="no order"):
        run('count(next(where["regions.name", "North"]))', shop()[0])


def explained(library, program, data):
    return language.explain(library.trace(library.parse(program), data), data)


@pytest.mark.parametrize(
    ("program", "sql"),
    [
        (
            f'values({NAME}, where["regions.name", "North"])',
            "SELECT customers.name FROM customers JOIN regions ON customers.region = regions.id "
            "WHERE regions.name = 'North'",
        ),
        (
            f'values({NAME}, none(table["orders"]))',
            "SELECT name FROM customers WHERE NOT id IN (SELECT customer FROM orders)",
        ),
        (
            'per(column["tier"], count(table["customers"]), all)',
            "SELECT tier, COUNT(*) FROM customers GROUP BY tier",
        ),
    ],
)
def test_the_sql_is_plain(library, shop, program, sql):
    assert explained(library, program, shop()[0])["sql"] == sql


def test_an_answer_names_its_cells_and_the_totals_that_it_left_out(library, medals):
    fields = explained(library, f'sum(numbers["Gold"], {SOUTH})', medals)
    assert (fields["left_out"], fields["cells_used"]) == (["Total"], 6)
    assert fields["cells"][:2] == [
        {"row": 1, "column": "Region", "text": "South"},
        {"row": 1, "column": "Gold", "text": "3"},
    ]


@pytest.mark.parametrize(
    ("days", "rows", "is_doubted"),
    [
        ("3/4/2024 5/6/2024", "last(all)", True),
        ("3/4/2024 5/6/2024", "all", False),
        ("3/4/2024 25/6/2024", 'during["Day", "3/4/2024"]', False),
        ("2024-03-04 2024-04-03", 'during["Day", "3/4/2024"]', True),
    ],
)
def test_a_day_that_could_be_a_month_is_never_guessed_in_silence(
    library, read, days, rows, is_doubted
):
    data = read("Day,Paid\n" + "".join(f"{day},{at + 1}\n" for at, day in enumerate(days.split())))
    steps = library.trace(library.parse(f'sum(numbers["Paid"], {rows})'), data)
    assert bool(language.doubt(steps, data)) == is_doubted
    assert is_doubted or steps[-1].value.plain() == (3 if rows == "all" else 1)


def test_a_table_with_no_rows_gives_no_answer(run, read):
    with pytest.raises(Undefined, match="no rows"):
        run("count(all)", read("Product,Stock\n"))


def test_a_large_table_is_answered_by_its_source(run, read):
    data = read("Name,Paid\n" + "".join(f"Buyer {at},{at}\n" for at in range(1, MOST_ROWS + 2)))
    assert not data.is_whole
    assert run('amount(numbers["Paid"], nth(number[500], all))', data) == 500
    assert run("count(all)", data) == MOST_ROWS + 1
    excerpt = language.excerpt(data, "What did buyer 77777 pay?")
    assert run('count(where["Name", "Buyer 77777"])', excerpt) < 9
    assert run('amount(numbers["Paid"], where["Name", "Buyer 77777"])', data) == 77777
