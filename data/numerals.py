"""The one reader of numbers in text: in answers, questions, word problems and tables' cells.

Each way to write a number is one pattern, and `value_of` reads them all. Places differ only in
which they allow: 3/4 is a fraction in a word problem, but in a table it is a score. A cell that is
nothing but a number is read by `tables.cells`, whose marks these patterns share.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from progsmith.data.tables.cells import MINUS, NUMBER, SPACERS, WHOLE, number, with_ascii_digits

DASHES = f"-\u2010\u2011\u2012\u2013\u2014{MINUS}"

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINAL_WORDS = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth"

_SMALL = {word: at for at, word in enumerate(_SMALL_WORDS.split())}
_TENS = {word: 10 * at for at, word in enumerate(_TENS_WORDS.split(), 2)}
_ORDINALS = {word: at for at, word in enumerate(_ORDINAL_WORDS.split())}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_ANY_SCALE = _SCALES | {"mil": 10**6, "bn": 10**9}
_PARTS = {"half": 2, "quarter": 4} | {word: at for word, at in _ORDINALS.items() if at > 2}
_FACTORS = {"half": 0.5, "twice": 2, "double": 2, "thrice": 3, "triple": 3}
_COUNTS = _ORDINALS | {"once": 1, "twice": 2}

WORDS = _SMALL | _TENS | _COUNTS | {"hundred": 100}
"""The whole numbers that one English word can name."""


def _any(words: Iterable[str], ending: str = "") -> str:
    return rf"(?:{'|'.join(words)}){ending}\b"


def _in_digits(spacers: str) -> str:
    # The dash in 10-12, 7 -2, 5%-8%, 5°-8° or ?-2012 is no sign.
    minus = rf"(?:^|(?<=[(=]))[{DASHES}]\s?|(?<![\w)\]?-])(?<!\d[\s'\"%°$€£])[-{MINUS}]"
    whole = rf"[1-9]\d{{0,2}}(?:,\d\d)*(?:[{spacers}]\d{{3}})+(?!\d)|\d+"
    scientific = rf"\d(?:\.\d+)?e(?:[-{MINUS}]\d{{1,3}}|\+?\d\d?)\b"
    return (
        rf"(?P<minus>(?:{minus})[$€£]?)?"
        rf"(?:(?:(?P<units>\d+) ?)?(?P<glyph>[¼-¾⅐-⅞])"
        rf"|(?P<digits>{scientific}|(?:{whole})(?:\.\d+)?|(?<![\w.])\.\d+))"
    )


def _either(*forms: str) -> str:
    return f"(?i:{'|'.join(forms)})"


_DIGIT = _any(list(_SMALL)[1:10])
_BELOW_100 = rf"(?:{_any(_TENS)}(?:[- ]{_DIGIT})?|{_any(_SMALL)})"
_SCALE, _PART = _any(_SCALES), _any(_PARTS, "s?")
_IN_WORDS = (
    rf"\b(?P<words>(?:{_BELOW_100}|{_SCALE})"
    rf"(?: {_SCALE}|(?:(?<=dred)|(?<=sand)|(?<=lion)) (?:and )?{_BELOW_100})*)"
)
_FRACTION = r"(?<![\w/.])(?:(?P<whole>\d+) )?(?P<above>\d+) ?/ ?(?P<below>[1-9]\d*)(?![/\d]|\.\d)"
# "Two quarters" are coins, so a fraction needs a hyphen or an "of".
_FRACTION_IN_WORDS = rf"\b(?P<count>a|{_DIGIT})(?P<part>-{_PART}| {_PART}(?= of\b)| half\b)"
_MEASUREMENTS = (
    rf"(?P<behind>^[-{MINUS}])?"
    r"(?:(?P<hours>\d+) ?[:h] ?)?(?P<minutes>\d+)[:'\u2032] ?(?P<seconds>\d\d(?:\.\d+)?)(?![\d/])",
    r"(?P<feet>\d+)\s?ft\.?\s?(?P<inches>\d+(?:\.\d+)?)\s?in",
    _in_digits(", \xa0\u202f") + rf"(?:\+?\s?(?P<scale>{_any(_ANY_SCALE)}))?",
)
# In "sales in million euros", the million is a unit.
_IN_QUESTION_WORDS = rf"(?!(?<=\bin ){_SCALE})(?P<half>\bhalf a )?{_IN_WORDS}"
_IN_PROBLEMS = (
    _FRACTION,
    _in_digits(",") + rf"(?: (?P<scale>{_SCALE}))?",
    _FRACTION_IN_WORDS,
    _IN_WORDS,
    rf"\b(?P<word>{_any(_FACTORS)})",
)

# These are compiled when first used, since every command imports this file.
IN_DIGITS = _either(_in_digits(","))
IN_CELLS = _either(*_MEASUREMENTS)
"""A time such as 1:02:03.5 is in seconds, and 6 ft 3 in is in feet."""
IN_TABLE_QUESTIONS = _either(*_MEASUREMENTS, _IN_QUESTION_WORDS, rf"\b(?P<word>{_any(_COUNTS)})")
IN_WORD_PROBLEMS = rf"(?ai){_either(*_IN_PROBLEMS)}(?P<percent> ?%| per ?cent\b)?"

_WITH_DECIMAL_COMMA = rf"(?P<number>{WHOLE[',']},\d\d?)(?![\d,])"
_LEADING_DECIMAL_COMMA = re.compile(rf"^(?P<unit>\D{{0,3}}|[A-Z]{{3}} -?){_WITH_DECIMAL_COMMA}")
_CLOSING_TAG = re.compile(r"</\w+>(?=-)")

_TYPESET = {"{,}": ",", "\\,": "\N{THIN SPACE}", "\\$": "$", "\\%": "%"}
_BOXED = re.compile(r"\$?\\boxed\{(.*)\}\$?|\$(.+)\$")
_AMOUNT = re.compile(rf"([-+{MINUS}]?)([^\w\s.+{MINUS}-]?) ?(.*?\d) ?([^\w\s.]?)")
_BARE = re.compile(r"[+-]?(\d{1,3}(,\d{3})+(\.\d*)?|\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?")
_BARE_FRACTION = re.compile(r"([+-]?\d+) ?/ ?([1-9]\d*)")

_RUN_OF_DIGITS = re.compile(
    rf"(?<![\d.])(?<!\d[,/:])\d+(?:[.,]\d+|[{SPACERS}]\d{{3}}(?![\d/:]))*(?![\d/:])", re.A
)
_PLAIN = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_COULD_BE_TWO = re.compile(r"\d+,\d+|[\d,]+ \d{3}")


class Amount(NamedTuple):
    number: float
    unit: str = ""


def value_of(found: re.Match[str]) -> float:
    """Read what one of the patterns `IN_...` matched."""
    part = {name: text.lower() for name, text in found.groupdict().items() if text}
    if "digits" in part:
        size = float(re.sub(r"[,\s]", "", part["digits"]).replace(MINUS, "-"))
    elif "glyph" in part:
        size = float(part.get("units", 0)) + unicodedata.numeric(part["glyph"])
    elif "seconds" in part:
        minutes = 60 * float(part.get("hours", 0)) + float(part["minutes"])
        size = 60 * minutes + float(part["seconds"])
    elif "feet" in part:
        size = float(part["feet"]) + float(part["inches"]) / 12
    elif "below" in part:
        size = float(part.get("whole", 0)) + float(part["above"]) / float(part["below"])
    elif "part" in part:
        size = _SMALL.get(part["count"], 1) / _PARTS[part["part"][1:].removesuffix("s")]
    elif "word" in part:
        size = float((_COUNTS | _FACTORS).get(part["word"], 0))
    else:
        size = _spelt(part["words"]) / (2 if "half" in part else 1)
    size *= _ANY_SCALE.get(part.get("scale", ""), 1)
    return (-size if "minus" in part or "behind" in part else size) / (
        100 if "percent" in part else 1
    )


@functools.lru_cache(2**18)
def numbers_in_cell(cell: str) -> tuple[float, ...]:
    """Only a cell's first number may have a decimal comma. Later on, 3,4 is a list."""
    if cell == "#DIV/0!":  # The one error of spreadsheets that has a digit.
        return ()
    text = _LEADING_DECIMAL_COMMA.sub(lambda m: f"{m['unit']}{number(m['number'], ',')}", cell)
    text = _CLOSING_TAG.sub("", text)  # The dash in <b>F</b>-16 is a hyphen.
    return tuple(map(value_of, re.finditer(IN_CELLS, text)))


def bare_number(text: str, decimal_comma: bool = False) -> float | None:
    """Read lower-case text that is one number or fraction, with no unit.

    Stores hold answers as this reads them, so to read more would stop runs from resuming.
    """
    if _BARE.fullmatch(text):
        return float(text.replace(",", ""))
    if decimal_comma and re.fullmatch(f"-?{_WITH_DECIMAL_COMMA}", text):
        return number(text, ",")
    fraction = _BARE_FRACTION.fullmatch(text)
    return float(fraction[1]) / float(fraction[2]) if fraction else None


def amount_in(text: str) -> Amount | None:
    """Read text that is one number, with at most a currency sign or a percent sign."""
    if boxed := _BOXED.fullmatch(text):
        text = boxed[1] or boxed[2] or ""
    if not (found := _AMOUNT.fullmatch(_untypeset(text))):
        return None
    sign, before, digits, after = found.groups()
    unit = before + after
    if unit not in ("", "%") and ((before and after) or unicodedata.category(unit) != "Sc"):
        return None
    try:
        size = number(sign + digits)
    except ValueError:
        return None
    return Amount(size / 100 if unit == "%" else size, unit)


def with_plain_numbers(text: str) -> tuple[str, list[str]]:
    """Respell `8 400` as 8400, and `2,5` as 2.5. Also describe each guess that this takes.

    One number that must have a decimal comma makes `1.250` in the same text 1250.
    """
    text = _untypeset(text)
    runs = _RUN_OF_DIGITS.findall(text)
    marks = ",." if any(_has_decimal_comma(run) for run in runs) else ".,"
    guesses = []

    def respell(found: re.Match[str]) -> str:
        run = found[0]
        mark = next((mark for mark in marks if _reads(run, mark)), None)
        if mark is None:
            guesses.append(f"'{run}' is read as several numbers")
            return run
        if mark == "." and _PLAIN.fullmatch(run):
            return run
        plain = re.sub(rf"[^\d{mark}]", "", run).replace(mark, ".")
        if _COULD_BE_TWO.fullmatch(run) or (plain != run and _PLAIN.fullmatch(run)):
            guesses.append(f"'{run}' is read as the one number {plain}")
        return plain

    return _RUN_OF_DIGITS.sub(respell, text), guesses


def _untypeset(text: str) -> str:
    """Undo TeX's separators, and the digits of other scripts."""
    for typeset, plain in _TYPESET.items():
        text = text.replace(typeset, plain)
    return re.sub(r"\d+(?:\uff0e\d+)?", lambda digits: with_ascii_digits(digits[0]), text)


def _reads(run: str, mark: str) -> bool:
    return bool(re.match(NUMBER[mark], run))


def _has_decimal_comma(run: str) -> bool:
    return _reads(run, ",") and not _reads(run, ".")


def _spelt(words: str) -> float:
    total = group = 0.0
    for word in re.split("[- ]", words):
        if word not in _SCALES:
            group += WORDS.get(word, 0)
        elif _SCALES[word] <= 100:
            group = max(group, 1) * _SCALES[word]
        else:
            total, group = total + max(group, 1) * _SCALES[word], 0
    return total + group
