"""A question whose answer is wanted, and how programs vote for that answer."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from progsmith.data.answers import Ordered, Result, items_of, normalise
from progsmith.data.questions import Example
from progsmith.languages.interpreter import Graders
from progsmith.languages.module import Crashed, Undefined
from progsmith.languages.program import Program
from progsmith.search.questions.answering.doubts import Signs
from progsmith.search.questions.answering.turns import Earlier

_Voter = TypeVar("_Voter")
_DIGITS = 9
_LONG = 60  # A result with so many rows is told by those, and by its length.


class Query(NamedTuple):
    """An example, with all that answering it needs."""

    example: Example
    question: Any
    """As the engine has encoded it."""
    item: Any
    excerpt: Any
    """A small input like `item`, for an engine that runs many programs on it."""
    fault: str | None = None
    """Why there is no input to run a program on."""
    fast: Graders | None = None
    is_large: bool = False
    """The excerpt is not the whole input."""
    taught: Program = ()
    """The program that its user has taught for this input."""
    earlier: Earlier | None = None

    @property
    def text(self) -> str:
        return self.example.question


@dataclass(frozen=True)
class Outcome:
    program: Program = ()
    confidence: float = 0.0
    reason: str | None = None
    """Why there is no value."""
    source: str | None = None
    """What gave the confidence. Each source is calibrated apart; with None, it stays as it is."""
    value: Any = None
    doubt: str | None = None
    """Why it is not sure, whatever the models say."""
    is_right: bool = False
    """Whether the value is the example's answer, if it has one."""
    others: tuple[Program, ...] = ()
    """Programs for the next likeliest answers."""
    signs: Signs | None = None
    unplaced: tuple[int, ...] = ()
    """The places of the words that the program does not account for."""


def ballot(value: Any) -> Hashable:
    """Values vote together only if they are equal but for spelling and rounding.

    A language's `same_answer` will not do: it may let "Smith (1990)" pass for "Smith (1995)".
    """
    if isinstance(value, Result) and not value.is_conclusive:
        return value
    if isinstance(value, Result) and len(first := value.first(_LONG)) == _LONG:
        return value.most_rows, normalise(Ordered(first))
    answer = normalise(value)
    items = (round(item, _DIGITS) if isinstance(item, float) else item for item in items_of(answer))
    return tuple(items) if isinstance(answer, Ordered) else frozenset(items)


@dataclass
class Votes(Generic[_Voter]):
    """The programs that give one answer, and their total weight."""

    voters: list[_Voter] = field(default_factory=list)
    weight: float = 0.0


def tally(
    weighted: Iterable[tuple[_Voter, float]],
    answer: Callable[[_Voter], Hashable],
    negligible: float = 0.0,
) -> list[Votes[_Voter]]:
    """Group programs, which come best first, by their answers. One that fails has no vote.

    The count ends at a program with under a `negligible` share of the leading answer's weight.
    """
    found: dict[Hashable, Votes[_Voter]] = {}
    most = 0.0
    for voter, weight in weighted:
        if weight < negligible * most:
            break
        try:
            votes = found.setdefault(answer(voter), Votes())
        except Undefined as reason:
            if isinstance(reason, Crashed) and not found:
                return [Votes([voter])]  # A less likely program would answer another question.
            continue
        votes.voters.append(voter)
        votes.weight += weight
        most = max(most, votes.weight)
    return [*found.values()]
