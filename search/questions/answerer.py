"""Answer examples. Validation, `ask`, `predict` and `evaluate` all come through here."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from progsmith.common.errors import suggest
from progsmith.common.parallel import Parallel
from progsmith.data.answers import Answer, normalise, rounded
from progsmith.data.questions import Example
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.dataset import Data
from progsmith.languages.interpreter import Graders
from progsmith.languages.library import Library
from progsmith.languages.module import Call, Undefined
from progsmith.languages.program import Program
from progsmith.languages.templates import template_and_kind, templates_in
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.setup import graders
from progsmith.search.questions.voting import RunsOrNot, choose_program

_DIGITS_COMPARED = 9
_ENOUGH_EXAMPLES = 24  # On fewer, a wrong program may fit by luck.


@dataclass(frozen=True)
class Outcome:
    program: Program = ()
    confidence: float = 0.0
    reason: str | None = None
    """Why there is no value."""
    value: Any = None

    def answers(self, example: Example, library: Library) -> bool:
        return self.reason is None and library.same_answer(self.value, normalise(example.answer))


class Learned(NamedTuple):
    """The program that a triplet's search ended with."""

    program: Program
    examples: int
    accuracy: float = 1.0

    @property
    def confidence(self) -> float:
        """Its accuracy, by Laplace's rule of succession."""
        return (self.accuracy * self.examples + 1) / (self.examples + 2)


@dataclass(frozen=True)
class Answerer:
    prior: Prior
    templates: Mapping[str, Learned] | None = None
    """By the text of each triplet, in a language that has them. Else the prior chooses."""

    def answer(
        self, data: Data, fast: Graders | None, workers: Parallel, device: str
    ) -> list[Outcome]:
        if self.templates is None:
            chosen = self._voted(data, fast, workers, device)
        else:
            chosen = (self._recalled(data, example) for example in data.examples)
        return self._run(list(workers.budget.paced(chosen)), data, device)

    def unknown(self, template: str) -> str:
        known = templates_in(self.templates or ())
        hint = suggest(template, known) if known else "It has learned nothing yet: resume it."
        return f"the run has not learned a question like '{template}'. {hint}"

    def _voted(
        self, data: Data, fast: Graders | None, workers: Parallel, device: str
    ) -> Iterator[Outcome]:
        prior, make = self.prior, graders(self.prior.library, data.inputs, fast)
        asked = [
            (e.question, RunsOrNot(None if data.fault(e) else make((e.input,), ("",))))
            for e in data.examples
        ]
        proposals = prior.propose(asked, workers, device)
        for example, proposal in zip(data.examples, proposals, strict=True):
            reason, item = data.fault(example), data.inputs.get(example.input)
            answer = prior.symmetry.canonical if reason else partial(self._rounded_answer, item)
            if not proposal.ranking and prior.advice.rejected(example.question):
                reason = reason or "every program that was proposed has been rejected"
            yield Outcome(*choose_program(example.question, proposal, prior, answer), reason)

    def _recalled(self, data: Data, example: Example) -> Outcome:
        """A kind of input that was seldom or never asked this borrows a program that runs on it."""
        if reason := data.fault(example):
            return Outcome(reason=reason)
        learned, template = self.templates or {}, template_and_kind(example.question)[0]
        own = learned.get(example.question)
        if own and own.examples >= _ENOUGH_EXAMPLES:
            return Outcome(own.program, own.confidence)
        alike = [one for text, one in learned.items() if template_and_kind(text)[0] == template]
        if not alike:
            return Outcome(reason=self.unknown(template))
        for one in sorted(alike, key=lambda one: -one.examples):
            root = self.prior.library.modules[one.program[0]]
            # A network runs on anything, so that is no sign that it suits.
            if one is own or not root.network:
                with contextlib.suppress(Undefined):
                    root.function(*self._last_call(one.program, data.inputs[example.input]))
                    return Outcome(one.program, one.confidence)
        return Outcome(reason=f"the run has no program for '{example.question}'")

    def _run(self, chosen: Sequence[Outcome], data: Data, device: str) -> list[Outcome]:
        """A network answers all of its examples in one batch."""
        modules, outcomes = self.prior.library.modules, list(chosen)
        batches = defaultdict[int, dict[int, Any]](dict)
        for at, (outcome, example) in enumerate(zip(chosen, data.examples, strict=True)):
            if outcome.reason is not None:
                continue
            root = modules[outcome.program[0]]
            try:
                call = self._last_call(outcome.program, data.inputs[example.input])
                if root.network and not root.copies:
                    batches[outcome.program[0]][at] = root.function(*call)
                else:
                    outcomes[at] = replace(outcome, value=unwrapped(root.call(*call)))
            except Undefined as reason:
                outcomes[at] = replace(outcome, reason=str(reason))
        for module, features in batches.items():
            values = modules[module].answers([*features.values()], device)
            for at, value in zip(features, values, strict=True):
                outcomes[at] = replace(outcomes[at], value=value)
        return outcomes

    def _last_call(self, program: Program, item: Any) -> Call:
        library = self.prior.library
        return item, *(library.run(argument, item) for argument in library.arguments(program))

    def _rounded_answer(self, item: Any, program: Program) -> Answer:
        value = unwrapped(self.prior.library.run(program, item))
        return rounded(normalise(value), _DIGITS_COMPARED)


def count_right(outcomes: Sequence[Outcome], examples: Sequence[Example], library: Library) -> int:
    return sum(own.answers(e, library) for own, e in zip(outcomes, examples, strict=True))
