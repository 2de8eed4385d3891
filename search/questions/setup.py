"""What stays the same in every round of the question search."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import TypeVar

from progsmith.common.parallel import Parallel
from progsmith.common.seeds import stream
from progsmith.common.words import wording
from progsmith.data.answers import Answer
from progsmith.data.questions import Triplet
from progsmith.languages.custom.values import content_of
from progsmith.languages.dataset import Data
from progsmith.languages.inputs import Inputs
from progsmith.languages.interpreter import Grader, Graders, Interpreter
from progsmith.languages.library import Library
from progsmith.search.questions.attempt import Trial
from progsmith.search.questions.copies import CopyGrader, Examples
from progsmith.search.questions.settings import QuestionSettings

_T = TypeVar("_T")


@dataclass(frozen=True)
class Setup:
    triplets: Sequence[Triplet]
    inputs: Inputs
    fast: Graders | None
    """The language's fast grader for those inputs, if it has one."""
    validation: Callable[[], tuple[Data, Graders | None]]
    """The same for the held-out examples, which are prepared when they are first needed."""
    has_templates: bool
    settings: QuestionSettings
    seed: int
    workers: Parallel
    device: str

    def grader(self, library: Library, question_id: int) -> Grader:
        triplet = self.triplets[question_id]
        return graders(library, self.inputs, self.fast)(triplet.inputs, triplet.answers)

    def interpreter(self, library: Library, question_id: int) -> Interpreter:
        triplet = self.triplets[question_id]
        return Interpreter.of(library, self.inputs, triplet.inputs, triplet.answers)

    def examples(self, library: Library, question_id: int) -> Examples:
        sources = [self.inputs.files.get(name, name) for name in self.triplets[question_id].inputs]
        return Examples(self.interpreter(library, question_id), sources)

    def trials(
        self, library: Library, questions: Sequence[str], batch: Sequence[int]
    ) -> list[Trial]:
        """Return a try at each triplet, with no seeds yet."""
        names = tuple(spaced(sorted(self.inputs), self.settings.fits.other_inputs))
        make = graders(library, self.inputs, self.fast)

        @cache
        def elsewhere(answer: Answer) -> Grader | None:
            is_wanted = self.settings.fits.surprise and len(names) > 1
            return make(names, (answer,) * len(names)) if is_wanted else None

        trials = []
        for at in batch:
            first_answer = self.triplets[at].answers[0]
            trial = Trial(at, questions[at], self.grader(library, at), elsewhere(first_answer))
            if library.copies:
                own, boundary = self.settings.discriminator, self.settings.pools.boundary
                examples = self.examples(library, at)
                trial.copies = CopyGrader(examples, own, boundary, self.seed, self.device)
            trials.append(trial)
        return trials

    @cached_property
    def asked_again(self) -> list[int]:
        """The triplets whose questions validation repeats, and only about other inputs.

        On an input that it was fitted to, a stored program is right whatever it has learned.
        """
        valid, asked = self.validation()[0], defaultdict(list)
        for example in valid.examples:
            asked[wording(example.question)].append(valid.inputs.get(example.input))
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


def graders(library: Library, inputs: Inputs, fast: Graders | None) -> Graders:
    """A fast grader knows nothing of what the modules' networks have learned."""
    return partial(Interpreter.of, library, inputs) if library.has_networks or not fast else fast


def spaced(items: Sequence[_T], most: int) -> list[_T]:
    return [*items[:: max(1, len(items) // most)][:most]]
