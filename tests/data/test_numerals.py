import pytest

from progsmith.data.numerals import with_plain_numbers


@pytest.mark.parametrize(
    ("written", "plain", "guesses"),
    [
        ("6,300.5 or 2.125, 7, 100 and 3 1/2", "6,300.5 or 2.125, 7, 100 and 3 1/2", 0),
        ("2 100/300 at 10:30 400 times", "2 100/300 at 10:30 400 times", 0),
        ("6{,}300 or 6\\,300 or 6'300", "6,300 or 6300 or 6300", 0),
        ("6\N{NO-BREAK SPACE}300 or 2 000 000.", "6300 or 2000000.", 0),
        ("12,06,300", "1206300", 0),
        ("1.200,75 or 3.000.000", "1200.75 or 3000000", 0),
        ("有\uff11\uff12个", "有12个", 0),
        ("6 300 nails", "6300 nails", 1),
        ("0,75 l und 2.400 l", "0.75 l und 2400 l", 2),
        ("1,2,30 in 2019 300", "1,2,30 in 2019 300", 2),
    ],
)
def test_separators_go_and_each_guess_is_described(written, plain, guesses):
    text, guessed = with_plain_numbers(written)
    assert (text, len(guessed)) == (plain, guesses)
