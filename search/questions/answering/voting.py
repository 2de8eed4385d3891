"""A question whose answer is wanted, and how programs vote for that answer."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from progsmith.common.errors import InputError
from progsmith.data.answers import Answer, items_of, normalise
from progsmith.data.questions import Example
from progsmith.languages.interpreter import Graders
from progsmith.languages.library import Library
from progsmith.languages.module import Crashed, Undefined
from progsmith.languages.program import Program

_Voter = TypeVar("_Voter")
_ANSWERS_COMPARED, _MOST_ITEMS_COMPARED = 8, 100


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
    is_right: bool = False
    """Whether the value is the example's answer, if it has one."""


@dataclass
class AnswerKeys:
    """Gives one key to the values that are the same answer.

    A comparison is slow, so only the first few answers, which are the likeliest, are compared.
    Any other, and a large set, shares its key only with values of the very same normal form.
    """

    library: Library
    _keys: dict[Answer, Answer] = field(default_factory=dict)
    _compared: dict[Answer, Any] = field(default_factory=dict)
    """Keys, each with the value that it came from."""

    def __call__(self, value: Any) -> Answer:
        if (answer := normalise(value)) in self._keys:
            return self._keys[answer]
        key = answer
        if len(self._keys) < _ANSWERS_COMPARED and len(items_of(answer)) <= _MOST_ITEMS_COMPARED:
            key = next((key for key in self._compared if self._agree(value, answer, key)), answer)
            self._compared.setdefault(key, value)
        return self._keys.setdefault(answer, key)

    def _agree(self, value: Any, answer: Answer, key: Answer) -> bool:
        """Each must pass for the other. On tables, 12 passes for "12 km", and for "12 kg" too."""
        same = self.library.same_answer
        try:
            return same(value, key) and same(self._compared[key], answer)
        except InputError:  # A language's comparison need expect only the answers in its data.
            return False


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
