import pytest

from progsmith.languages.arithmetic.language import mask_numbers


@pytest.mark.parametrize(
    ("problem", "masked", "numbers"),
    [
        ("He has 3 cats and 12 dogs.", "He has n1 cats and n2 dogs.", [3, 12]),
        ("It costs $1,250.50, or .5 more.", "It costs $n1, or n2 more.", [1250.5, 0.5]),
        ("Scores were 1,2,30.", "Scores were n1,n2,n3.", [1, 2, 30]),
        ("Add 3/4 cup to 1 1/2 or 2½.", "Add n1 cup to n2 or n3.", [0.75, 1.5, 2.5]),
        ("Take 25% or ten percent.", "Take n1 percent or n2 percent.", [0.25, 0.1]),
        ("From -4 to pages 10-12, 7 - 2", "From n1 to pages n2-n3, n4 - n5", [-4, 10, 12, 7, 2]),
        ("Twenty-one, forty two and six", "n1, n2 and n3", [21, 42, 6]),
        ("two hundred and five thousand, 3 million", "n1, n2", [205_000, 3e6]),
        ("two dozen, a dozen, twice, half", "n1, a n2, n3, n4", [24, 12, 2, 0.5]),
        ("two-thirds, a quarter of it, one half", "n1, n2 of it, n3", [2 / 3, 0.25, 0.5]),
        ("Two quarters on the third day", "n1 quarters on the third day", [2]),
        ("Someone often weighs 5kg", "Someone often weighs n1 kg", [5]),
        ("1/0 of nothing", "n1/n2 of nothing", [1, 0]),
    ],
)
def test_numbers_are_found_in_every_form(problem, masked, numbers):
    assert mask_numbers(problem) == (masked, pytest.approx(tuple(numbers)))
