import pytest

from progsmith.data.numerals import numbers_in_cell, with_plain_numbers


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


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("$1,200.50", (1200.5,)),
        ("W 3\u20131", (3, 1)),
        ("\u22124", (-4,)),
        ("1:02:03.5", (3723.5,)),
        ("6 ft 3 in", (6.25,)),
        ("2½ million", (2.5e6,)),
        ("2,5 km", (2.5,)),
        ("none", ()),
        ("#DIV/0!", ()),
        ("1.250,00 €", (1250,)),
        ("1 250,50 €", (1250.5,)),
        ("2.5E-08", (2.5e-8,)),
        ("<0.001", (0.001,)),
        ("No.7", (7,)),
        ("5%-8%", (5, 8)),
        ("5°-8°", (5, 8)),
        ("5€-8€", (5, 8)),
        ("Apollo[a]-11", (11,)),
        ("<b>ROMPS</b>-01", (1,)),
        ("(4.0)", (4,)),
        ("(12)", (12,)),
        ("(2,0,1)", (2, 0, 1)),
        ("2009-", (2009,)),
    ],
)
def test_the_numbers_in_a_cell(text, numbers):
    assert numbers_in_cell(text) == numbers


@pytest.mark.parametrize("cell", ["$-1,200.00", "-$1,200", "EUR -1200", ">-1200"])
def test_a_minus_may_follow_a_unit_or_a_sign(cell):
    assert numbers_in_cell(cell) == (-1200,)
