import pytest

from progsmith.languages.tables.reading import _PHRASES

from .test_sql import random_programs

NAME, SALES = 'column["customers.name"]', 'sum(numbers["amount"], all)'


@pytest.mark.parametrize(
    ("program", "reading"),
    [
        ('count(table["orders"])', "The number of orders."),
        (
            f'per(column["regions.name"], {SALES}, during["placed", "2024"])',
            "The sum of orders' amount, for each regions' name, where orders' placed is in 2024.",
        ),
        (
            f'values(also({NAME}, column["age"]), not(where["tier", "gold"]))',
            "The customers' name and age, where tier is not gold.",
        ),
        (
            f"values({NAME}, top(number[2], largest({SALES}, all)))",
            "The customers' name, where the sum of orders' amount is the largest (the top 2).",
        ),
        (
            f'values({NAME}, none(and(table["orders"], during["placed", "--03"])))',
            "The customers' name, where there are no orders where placed is in March.",
        ),
        (
            'values(numbers["amount"], last(table["orders"]))',
            "The orders' amount, among orders where it is the last by placed.",
        ),
        (
            f"exists(more_than({SALES}, number[9]))",
            "Whether the sum of orders' amount is more than 9.",
        ),
    ],
)
def test_a_program_is_read_in_plain_words(library, shop, program, reading):
    assert library.reading(library.parse(program), shop()[0]) == reading


def test_a_cell_stays_text(library, read):
    data, program = read("Name,Paid\n{0} is x,1\nb,2\n"), 'count(not(where["Name", "{0} is x"]))'
    reading = library.reading(library.parse(program), data)
    assert reading == "The number of rows where Name is not {0} is x."


def test_every_module_has_words_and_every_program_a_sentence(library, shop, medals):
    assert {*library.names[1:]} == {*_PHRASES}
    for data in shop()[0], medals:
        for program, _ in random_programs(library, data, 150, seed=1):
            reading = library.reading(program, data)
            assert reading.endswith(".") and not {*reading} & {*"\0{}["}, reading
