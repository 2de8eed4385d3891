"""The modules of arithmetic: a problem's numbers, a few constants, and the four operations."""

import re
from collections.abc import Callable, Sequence
from typing import NewType

from progsmith.data.numerals import IN_WORD_PROBLEMS, value_of
from progsmith.languages.arithmetic.generator import write_problems
from progsmith.languages.language import Language
from progsmith.languages.library import Step

Numbers = NewType("Numbers", tuple[float, ...])

MOST_NUMBERS = 9


class Arithmetic(Language):
    def doubt(self, steps: Sequence[Step], input: Numbers) -> str | None:
        if len(input) > MOST_NUMBERS:
            return f"only the first {MOST_NUMBERS} of its {len(input)} numbers can be used"
        return None


language = Arithmetic(
    "arithmetic",
    input=Numbers,
    answers=[float],
    settings={
        # Operations are seldom named, and never in order, so a lexicon has little to go on.
        "lexicon.enabled": False,
        "lexicon.ban_idle": False,
        "neighbour.enabled": False,
        "enumeration.size": 5,
        "enumeration.part": 3,
        "graph.max_size": 11,
        "graph.steps": 0,
        "fits.keep": 8,
        "fits.surprise": 0,
        "pools.growth": 1024,
        "pools.short_first": False,
        "predictor.encoder": "FacebookAI/roberta-base",
        "predictor.pointing": True,
        "predictor.beam": 12,
        "predictor.batch": 32,
        "predictor.dropout": 0.3,
    },
)


def mask_numbers(problem: str) -> tuple[str, tuple[float, ...]]:
    """Return the problem with n1, n2 and so on for its numbers, and those numbers."""
    numbers: list[float] = []

    def mask(found: re.Match[str]) -> str:
        numbers.append(value_of(found))
        before, after = problem[: found.start()][-1:], problem[found.end() :][:1]
        name = f"n{len(numbers)}{' percent' if found['percent'] else ''}"
        return " " * before.isalnum() + name + " " * after.isalnum()

    return re.sub(IN_WORD_PROBLEMS, mask, problem), tuple(numbers)


language.splitter(mask_numbers, plain_numbers=True)
language.generator(write_problems)


def _number_at(position: int) -> Callable[[Numbers], float | None]:
    def number(numbers: Numbers) -> float | None:
        return numbers[position] if position < len(numbers) else None

    return number


for _position in range(MOST_NUMBERS):
    language.module(_number_at(_position), name=f"n{_position + 1}")


@language.module
def one() -> float:
    return 1.0


@language.module
def two() -> float:
    return 2.0


@language.module
def hundred() -> float:
    return 100.0


@language.module
def add(a: float, b: float) -> float:
    return a + b


@language.module
def subtract(a: float, b: float, numbers: Numbers) -> float | None:
    """A problem that names no negative number is taken to need none."""
    return a - b if a >= b or min(numbers, default=0) < 0 else None


@language.module
def multiply(a: float, b: float) -> float:
    return a * b


@language.module
def divide(a: float, b: float) -> float | None:
    return a / b if b else None
