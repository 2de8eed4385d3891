"""What came of one example."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from progsmith.data.answers import normalise, same
from progsmith.data.questions import Example


@dataclass(frozen=True)
class Outcome:
    program: str
    value: Any = None
    reason: str | None = None
    """Why there is no value."""
    confidence: float = 0.0

    def answers(self, example: Example) -> bool:
        return self.reason is None and same(normalise(self.value), normalise(example.answer))


def count_right(outcomes: Sequence[Outcome], examples: Sequence[Example]) -> int:
    return sum(map(Outcome.answers, outcomes, examples))
