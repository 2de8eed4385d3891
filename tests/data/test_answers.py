import pytest

from progsmith.data.answers import Spelling, normalise, same


@pytest.mark.parametrize(
    "spellings",
    [
        ["yes", "Yes", True, " TRUE "],
        ["no", False],
        ["2", 2, 2.0, "2.0"],
        ["1,250", 1250],
        ["1/3", 1 / 3, 0.333333],
        ["1e-7", 0.0000001],
    ],
)
def test_spellings_of_one_answer_are_the_same(spellings):
    assert all(same(normalise(spellings[0]), normalise(other)) for other in spellings)


@pytest.mark.parametrize(
    ("first", "second"), [(True, 1), (False, "0"), (0.33, "1/3"), ("1,25", 125)]
)
def test_different_answers_differ(first, second):
    assert not same(normalise(first), normalise(second))


def test_predictions_are_spelt_like_the_training_answers():
    quoted, bare = Spelling.of(["Yes", "No", "3", "Red"]), Spelling.of([True, False, 1, 1])
    assert [quoted.spell(value) for value in (True, 7, "red", "teal")] == [
        "Yes",
        "7",
        "Red",
        "teal",
    ]
    assert [repr(bare.spell(value)) for value in (True, 1, 0)] == ["True", "1", "0"]
