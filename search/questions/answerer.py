"""Answer examples. Validation, `ask`, `predict` and `evaluate` all come through here."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.building.reading import reading_of
from progsmith.search.questions.calibration import Calibration
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.recall import Solved, recall
from progsmith.search.questions.setup import graders
from progsmith.search.questions.trimming import trimmed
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
    source: str | None = None
    """What gave the confidence. Each source is calibrated apart; with None, it stays as it is."""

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
    prior: Prior | Builder
    templates: Mapping[str, Learned] | None = None
    """By the text of each triplet, in a language that has them. Else the prior chooses."""
    solved: Solved = field(default_factory=Solved)
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)

    def answer(
        self, data: Data, fast: Graders | None, workers: Parallel, device: str
    ) -> list[Outcome]:
        if self.templates is None:
            chosen = self._stored_or_voted(data, fast, workers, device)
        else:
            chosen = (self._by_template(data, example) for example in data.examples)
        outcomes = self._run(list(workers.budget.paced(chosen)), data, device)
        return list(map(self._calibrated, outcomes))

    def unknown(self, template: str) -> str:
        known = templates_in(self.templates or ())
        hint = suggest(template, known) if known else "It has learned nothing yet: resume it."
        return f"the run has not learned a question like '{template}'. {hint}"

    def _calibrated(self, outcome: Outcome) -> Outcome:
        calibrate = self.calibrations.get(outcome.source or "")
        return replace(outcome, confidence=calibrate(outcome.confidence)) if calibrate else outcome

    def _stored_or_voted(
        self, data: Data, fast: Graders | None, workers: Parallel, device: str
    ) -> Iterator[Outcome]:
        stored = [self._stored(data, example) for example in workers.budget.paced(data.examples)]
        others = [example for example, own in zip(data.examples, stored, strict=True) if not own]
        data, prior = replace(data, examples=others), self.prior
        if isinstance(prior, Builder):
            built = zip(_built(prior, data, workers), others, strict=True)
            voted: Iterator[Outcome] = (self._trimmed(own, data, example) for own, example in built)
        else:
            voted = self._voted(prior, data, fast, workers, device)
        return (own or next(voted) for own in stored)

    def _trimmed(self, outcome: Outcome, data: Data, example: Example) -> Outcome:
        if outcome.source is None or outcome.reason:  # A pin stays as it was written.
            return outcome
        answer = self._answering(data, example)
        return replace(outcome, program=trimmed(outcome.program, self.prior.library, answer))

    def _stored(self, data: Data, example: Example) -> Outcome | None:
        fits = self.solved.fits(
            example.question, example.input if self.prior.library.bound else None
        )
        found = fits and recall(example.question, fits, self.prior, self._answering(data, example))
        return Outcome(*found, data.fault(example), source="stored") if found else None

    def _answering(self, data: Data, example: Example) -> Callable[[Program], Hashable]:
        """With no input to run them on, only equivalent programs are known to agree."""
        if data.fault(example):
            return self.prior.symmetry.canonical
        return partial(self._rounded_answer, data.inputs[example.input])

    def _voted(
        self, prior: Prior, data: Data, fast: Graders | None, workers: Parallel, device: str
    ) -> Iterator[Outcome]:
        make = graders(prior.library, data.inputs, fast)
        asked = [
            (e.question, RunsOrNot(None if data.fault(e) else make((e.input,), ("",))))
            for e in data.examples
        ]
        proposals = prior.propose(asked, workers, device)
        for example, proposal in zip(data.examples, proposals, strict=True):
            reason, answer = data.fault(example), self._answering(data, example)
            if not proposal.ranking and prior.advice.rejected(example.question):
                reason = reason or "every program that was proposed has been rejected"
            chosen = choose_program(example.question, proposal, prior, answer)
            source = None if prior.advice.pinned(example.question) else "prior"
            yield Outcome(*chosen, reason, source=source)

    def _by_template(self, data: Data, example: Example) -> Outcome:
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
            root = self.prior.library[outcome.program[0]]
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


def _built(builder: Builder, data: Data, workers: Parallel) -> Iterator[Outcome]:
    pins = [builder.advice.pinned(example.question) for example in data.examples]
    open_ones = (
        e for e, pin in zip(data.examples, pins, strict=True) if not (pin or data.fault(e))
    )
    asked = [(reading_of(e.question), data.excerpt(e)) for e in open_ones]
    chosen = iter(builder.choose(asked, workers))
    for example, pin in zip(data.examples, pins, strict=True):
        if (reason := data.fault(example)) or pin:
            yield Outcome(pin or (), float(bool(pin)), reason)
        else:
            program, confidence = next(chosen)
            reason = None if program else "no program gives an answer on this input"
            yield Outcome(program, confidence, reason, source="prior")


def fit_calibrations(
    outcomes: Sequence[Outcome], examples: Sequence[Example], library: Library
) -> dict[str, Calibration]:
    """Fit each source's raw confidence to its held-out answers."""
    raw, right = defaultdict[str, list[float]](list), defaultdict[str, list[bool]](list)
    for outcome, example in zip(outcomes, examples, strict=True):
        if outcome.source and outcome.reason is None:
            raw[outcome.source].append(outcome.confidence)
            right[outcome.source].append(outcome.answers(example, library))
    return {source: Calibration.fit(raw[source], right[source]) for source in raw}


def count_right(outcomes: Sequence[Outcome], examples: Sequence[Example], library: Library) -> int:
    return sum(own.answers(e, library) for own, e in zip(outcomes, examples, strict=True))
