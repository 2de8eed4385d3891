"""What stays the same in every round of the question search."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

from progsmith.common.parallel import Parallel
from progsmith.common.seeds import stream
from progsmith.common.words import wording
from progsmith.data.questions import Triplet
from progsmith.languages.custom.values import content_of
from progsmith.languages.inputs import Inputs
from progsmith.languages.interpreter import Graders, Interpreter
from progsmith.languages.library import Library
from progsmith.search.questions.answering.voting import Query
from progsmith.search.questions.settings import QuestionSettings

_T = TypeVar("_T")
_TURNS, _FEWEST_INPUTS, _MOST_INPUTS = 5, 200, 500


@dataclass(frozen=True)
class Setup:
    triplets: Sequence[Triplet]
    questions: Sequence[Any]
    """Each triplet's question, as the engine has encoded it."""
    inputs: Inputs
    fast: Graders | None
    """The language's fast grader for those inputs, if it has one."""
    validation: Sequence[Query]
    settings: QuestionSettings
    seed: int
    workers: Parallel
    device: str
    excerpts: Mapping[int, Any] = field(default_factory=dict)
    """For the triplets whose inputs are too large to build programs on."""

    def graders(self, library: Library) -> Graders:
        """A fast grader knows nothing of what the modules' networks have learned."""
        interpreter = partial(Interpreter.of, library, self.inputs)
        return self.fast if self.fast and not library.has_networks else interpreter

    def interpreter(self, library: Library, question_id: int) -> Interpreter:
        triplet = self.triplets[question_id]
        return Interpreter.of(library, self.inputs, triplet.inputs, triplet.answers)

    @cached_property
    def asked_again(self) -> list[int]:
        """The triplets whose questions validation repeats, and only about other inputs.

        On an input that it was fitted to, a stored program is right whatever it has learned.
        """
        asked = defaultdict(list)
        for query in self.validation:
            asked[wording(query.text)].append(query.item)
        return [
            at
            for at, triplet in enumerate(self.triplets)
            if (items := asked.get(wording(triplet.question)))
            and {content_of(self.inputs[n]) for n in triplet.inputs}.isdisjoint(
                map(content_of, items)
            )
        ]

    def torch_seed(self, round: int) -> int:
        return int(stream(self.seed, "torch", round).integers(2**31))


def spaced(items: Sequence[_T], most: int) -> list[_T]:
    return [*items[:: max(1, len(items) // most)][:most]]


def sample_inputs(inputs: Mapping[str, Any]) -> list[Any]:
    count = min(max(_TURNS * len(inputs), _FEWEST_INPUTS), _MOST_INPUTS)
    return [inputs[name] for name in itertools.islice(itertools.cycle(sorted(inputs)), count)]
