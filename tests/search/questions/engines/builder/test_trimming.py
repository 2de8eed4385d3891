"""A branch that adds nothing to an answer is dropped, unless it holds something of the question."""

import copy

import pytest

from progsmith.search.questions.engines.builder.answering import trimmed

PILE = (1, 2, 3, 5, 8, 13)
SOME = "between(limit[2], limit[8], everything)"


@pytest.mark.parametrize(
    ("program", "shortest"),
    [
        (f"count(without({SOME}, without(everything, everything)))", f"count({SOME})"),
        (f"count(without({SOME}, odd(everything)))", None),
        ("count(between(limit[0], limit[99], everything))", None),
    ],
    ids=["idle", "needed", "idle by chance"],
)
def test_only_an_idle_branch_with_nothing_bound_is_dropped(piles, program, shortest):
    found = trimmed(piles.parse(program), piles, PILE)
    assert found == piles.parse(shortest or program)


def test_a_lenient_comparison_does_not_let_the_answer_change(piles):
    lenient = copy.copy(piles)
    lenient.same_answer = lambda given, wanted: True
    program = piles.parse(f"count(without({SOME}, odd(everything)))")
    assert trimmed(program, lenient, PILE) == program
