import pytest

from progsmith.languages.tables.changes import parts_of

from .test_sql import random_programs

SALES = 'sum(numbers["orders.amount"], all)'
BEST = f'per(column["customers.name"], {SALES}, largest({SALES}, where["customers.tier", "gold"]))'


@pytest.fixture
def changed(library, shop):
    data = shop()[0]

    def change(program, now, choice):
        [part] = [p for p in parts_of(library.parse(program), library, data) if p.now == now]
        return library.format(part.options[choice])

    return change


@pytest.mark.parametrize(
    ("now", "choice", "old", "new"),
    [
        ("sum", "average", "sum(", "average("),
        ("sum", "count", SALES, 'count(table["orders"])'),
        ("orders.amount", "customers.age", "orders.amount", "customers.age"),
        (
            "customers.name",
            "month of orders.placed",
            'column["customers.name"]',
            'months["orders.placed"]',
        ),
        ("largest", "smallest", "largest", "smallest"),
        ("gold", "plain", "gold", "plain"),
        ("gold", "no filter", 'where["customers.tier", "gold"]', "all"),
    ],
)
def test_one_part_is_changed_wherever_it_stands(changed, now, choice, old, new):
    assert changed(BEST, now, choice) == BEST.replace(old, new)


def test_a_count_becomes_a_sum_and_a_period_another(changed):
    program = 'count(during["orders.placed", "2024"])'
    total = 'sum(numbers["orders.amount"], during["orders.placed", "2024"])'
    assert changed(program, "count", "sum of orders.amount") == total
    assert changed(program, "2024", "2023-Q4") == program.replace("2024", "2023-Q4")


def test_every_choice_is_another_program_of_the_right_types(library, shop, medals):
    for data in shop()[0], medals:
        programs = [program for program, _ in random_programs(library, data, 40, seed=2)]
        found = [(p, part) for p in programs for part in parts_of(p, library, data)]
        assert len(found) > len(programs)
        for program, part in found:
            assert program not in part.options.values()
            assert not any(map(library.mismatches, part.options.values()))
