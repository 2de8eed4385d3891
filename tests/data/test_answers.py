import pytest

from progsmith.data.answers import Ordered, Spelling, as_text, normalise, same_answer


@pytest.mark.parametrize(
    "spellings",
    [
        ["yes", "Yes", True, " TRUE "],
        ["no", False],
        ["2", 2, 2.0, "2.0"],
        ["1,250", 1250],
        ["1/3", 1 / 3, 0.333333],
        ["1e-7", 0.0000001],
        [700_000, 0.07 * 1e7, 699_999.6],
        [10**18, 1e18 + 128],
        [6300, "$6,300", "6 300 €", "6{,}300", "\\boxed{6,300}", "$6300$"],
        [-7, "\N{MINUS SIGN}7", "-$7", "$-7"],
        ["40%", 0.4, "40 %", "40.0\\%"],
        [["a", "1/3"], (0.333333, "A"), {"a", 1 / 3}, frozenset(["a", 1 / 3])],
        ["a", ["a"], ["a", "A"]],
        [[], set()],
        [7, "7 years", [[7]]],
        ["2024-03-05", "2024-03-05 00:00:00"],
        [[["a", 1 / 3], ["b", None]], [[None, "B"], [0.333333, "a"], ["a", 1 / 3]]],
        [["b", "a", "b"], Ordered("ba"), {"a", "b"}],
    ],
)
def test_spellings_of_one_answer_are_the_same(spellings):
    assert all(same_answer(spellings[0], normalise(other)) for other in spellings)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (True, 1),
        (False, "0"),
        (0.33, "1/3"),
        ("1,25", 125),
        (299_999, 300_000),
        (0.1 * 2_999_990, 3e5),
        ("$7", "€7"),
        ("40%", 40),
        ("#7", 7),
        ("7 pears", 7),
        (7, "7 million"),
        (2.5e-08, 1e-07),
        ([["a", 1], ["b", 2]], [["a", 2], ["b", 1]]),
        ([["a", 1]], ["a", 1]),
        ([[1, 1, 2]], [[1, 2, 2]]),
        (["b", "a"], Ordered("ab")),
        ({"a", "b"}, Ordered("ab")),
        (["a", "b"], "a"),
        (["a", "b"], ["a", "b", "c"]),
        ([], 0),
        ([], "none"),
    ],
)
def test_different_answers_differ(first, second):
    assert not same_answer(first, normalise(second))


def test_predictions_are_spelt_like_the_training_answers():
    quoted, bare = Spelling.of(["Yes", "No", "3", "Red"]), Spelling.of([True, False, 1, 1])
    assert [quoted.spell(value) for value in (True, 7, "red", "teal")] == [
        "Yes",
        "7",
        "Red",
        "teal",
    ]
    assert [repr(bare.spell(value)) for value in (True, 1, 0)] == ["True", "1", "0"]


def test_a_set_of_one_is_its_item():
    assert normalise(("Oak", "oak", None)) == "oak"
    assert normalise(["2", True]) == frozenset([2.0, "yes"])


def test_a_set_is_spelt_as_a_list_in_order_unless_it_has_one_item():
    spelling = Spelling.of([["Oak", "Ash"], [], [3]])
    assert spelling.spell({"oak", 10.0, "ASH", "ash", 9}) == [9, 10, "Ash", "Oak"]
    assert [spelling.spell(value) for value in (["oak"], frozenset())] == ["Oak", []]
    assert as_text(normalise(["Oak", 10, 9.5])) == '[9.5, 10, "oak"]'


def test_rows_are_spelt_with_their_columns_and_any_order_that_counts():
    spell = Spelling.of([[["Oslo", 1]]]).spell
    assert spell({("b", 2.0), ("a", None)}) == [["a", None], ["b", 2]]
    assert spell(Ordered([("b", 2.0), ("oslo", 1.5)])) == [["b", 2], ["Oslo", 1.5]]
    assert spell({("a", 1.0)}) == [["a", 1]]
