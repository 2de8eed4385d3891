"""Find the numbers in a problem, whether in digits or in English words."""

import re
import unicodedata
from collections.abc import Iterable

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "third fourth fifth sixth seventh eighth ninth tenth"

_UNITS = {word: at for at, word in enumerate(_SMALL.split())}
_UNITS |= {word: 10 * at for at, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "quarter": 4} | {word: at for at, word in enumerate(_ORDINALS.split(), 3)}
_ALONE = {"half": 0.5, "twice": 2, "double": 2, "thrice": 3, "triple": 3}


def _any(words: Iterable[str], ending: str = "") -> str:
    return rf"(?:{'|'.join(words)}){ending}\b"


_DIGIT = _any(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:{_any(_TENS.split())}(?:[- ]{_DIGIT})?|{_any(_SMALL.split())})"
_SCALE, _PART = _any(_SCALES), _any(_PARTS, "s?")
_FORMS = [
    r"(?<![\w/.])(?:(?P<whole>\d+) )?(?P<above>\d+) ?/ ?(?P<below>[1-9]\d*)(?![/\d]|\.\d)",
    r"(?:(?P<units>\d+) ?)?(?P<glyph>[¼-¾⅐-⅞])",
    r"(?P<minus>(?<![\w)-])(?<!\d )[-\N{MINUS SIGN}])?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    rf"(?: (?P<scale>{_SCALE}))?",
    # "Two quarters" are coins, so a fraction needs a hyphen or an "of".
    rf"\b(?P<count>a|{_DIGIT})(?P<part>-{_PART}| {_PART}(?= of\b)| half\b)",
    rf"\b(?P<words>(?:{_BELOW_100}|{_SCALE})"
    rf"(?: {_SCALE}|(?:(?<=dred)|(?<=sand)|(?<=lion)) (?:and )?{_BELOW_100})*)",
    rf"\b(?P<alone>{_any(_ALONE)})",
]
_NUMBER = re.compile(rf"(?:{'|'.join(_FORMS)})(?P<percent> ?%| per ?cent\b)?", re.I | re.A)


def mask_numbers(problem: str) -> tuple[str, tuple[float, ...]]:
    """Return the problem with n1, n2 and so on for its numbers, and those numbers."""
    numbers: list[float] = []

    def mask(found: re.Match[str]) -> str:
        numbers.append(_value(found) / (100 if found["percent"] else 1))
        before, after = problem[: found.start()][-1:], problem[found.end() :][:1]
        name = f"n{len(numbers)}{' percent' if found['percent'] else ''}"
        return " " * before.isalnum() + name + " " * after.isalnum()

    return _NUMBER.sub(mask, problem), tuple(numbers)


def _value(found: re.Match[str]) -> float:
    part = {name: text.lower() for name, text in found.groupdict("").items()}
    if part["below"]:
        return float(part["whole"] or 0) + float(part["above"]) / float(part["below"])
    if part["glyph"]:
        return float(part["units"] or 0) + unicodedata.numeric(part["glyph"])
    if part["digits"]:
        size = float(part["digits"].replace(",", "")) * _SCALES.get(part["scale"], 1)
        return -size if part["minus"] else size
    if part["part"]:
        return _UNITS.get(part["count"], 1) / _PARTS[part["part"][1:].removesuffix("s")]
    return float(_ALONE.get(part["alone"]) or _spelt(part["words"]))


def _spelt(words: str) -> float:
    total = group = 0.0
    for word in re.split("[- ]", words):
        if word not in _SCALES:
            group += _UNITS.get(word, 0)
        elif _SCALES[word] <= 100:
            group = max(group, 1) * _SCALES[word]
        else:
            total, group = total + max(group, 1) * _SCALES[word], 0
    return total + group
