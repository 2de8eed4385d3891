import pytest

from progsmith.common.words import split_words, word_spans, wording


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("What is 7 + 2?", "What is 7 * 2?"),
        ("Sizes > 5", "Sizes < 5"),
        ("Sizes != 5", "Sizes = 5"),
        ("Donors of B+?", "Donors of B-?"),
        ("(1 + 2) * 3", "1 + (2 * 3)"),
        ("Add 2.5", "Add 2, 5"),
        ("Prices in ¥", "Prices in ₹"),
    ],
)
def test_a_sign_makes_another_question(first, second):
    assert wording(first) != wording(second)


def test_case_spacing_and_punctuation_make_no_other_question():
    assert wording("Is 7+2 well-known (or not)?") == wording("is 7 + 2, well known or not")


def test_each_word_has_its_span():
    text = "B+ 在天津"
    assert split_words(text) == ["b", "+", "在", "天", "津"]
    assert [text[start:end].lower() for start, end in word_spans(text)] == split_words(text)
    assert len(split_words("?")) == len(word_spans("?")) == 1
