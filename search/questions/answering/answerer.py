"""Answer examples. Validation, `ask`, `predict` and `evaluate` all come through here.

A question is answered by its pin, or else by its stored program, or else by the engine's vote.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from progsmith.common.arrays import Arrays
from progsmith.common.errors import suggest
from progsmith.common.parallel import Parallel
from progsmith.common.words import wording
from progsmith.data.answers import normalise, plain
from progsmith.languages.custom.values import unwrapped
from progsmith.languages.module import Call, Undefined
from progsmith.languages.program import Program
from progsmith.languages.templates import template_and_kind, templates_in
from progsmith.search.questions.answering.calibration import with_calibrations
from progsmith.search.questions.answering.voting import Outcome, Query, tally
from progsmith.search.questions.engines.engine import Engine
from progsmith.search.questions.loop.progress import TRUSTED, Progress
from progsmith.search.questions.loop.setup import Setup

_ENOUGH_EXAMPLES = 24  # On fewer, a wrong program may fit by chance.


class Learned(NamedTuple):
    """What a triplet's last try ended with. Few programs are ever asked for, so they are text."""

    question: str
    examples: int
    program: str | None
    """The best, if it answered anything."""
    fits: Sequence[tuple[str, float]] = ()
    accuracy: float = 1.0
    input: str | None = None

    @property
    def trust(self) -> float:
        return sum(weight for _, weight in self.fits)


def learned_so_far(setup: Setup, engine: Engine, progress: Progress) -> list[Learned]:
    """Return the triplets whose programs may answer validation questions."""
    wanted: Iterable[int] = range(len(setup.triplets))
    if not engine.has_templates:  # A bound program is stored for the input that it was fitted to.
        wanted = [] if engine.library.bound else setup.asked_again
    learned, text_of = [], engine.library.format
    for at in wanted:
        triplet, best = setup.triplets[at], text_of(progress.best.get(at, ()))
        fits = [(text_of(program), weight) for program, weight in progress.fits.get(at, [])]
        learned.append(Learned(triplet.question, len(triplet.inputs), best or None, fits))
    return learned


@dataclass(frozen=True)
class Answerer:
    engine: Engine
    learned: Sequence[Learned] = ()
    calibrations: Arrays = field(default_factory=dict)

    def answer(self, queries: Sequence[Query], workers: Parallel, device: str) -> list[Outcome]:
        paced = workers.budget.paced
        known = [*map(self._template if self.engine.has_templates else self._known, paced(queries))]
        others = [query for query, outcome in zip(queries, known, strict=True) if not outcome]
        voted = self.engine.choose(others, workers, device)
        outcomes = self._run([outcome or next(voted) for outcome in paced(known)], queries, device)
        return [*map(self._judged, outcomes, queries)]

    def unknown(self, template: str) -> str:
        known = templates_in(self._templates)
        hint = suggest(template, known) if known else "It has learned nothing yet: resume it."
        return f"the run has not learned a question like '{template}'. {hint}"

    def _known(self, query: Query) -> Outcome | None:
        """Return its pin, or else its best stored fit, if that runs and has not been rejected."""
        engine, library = self.engine, self.engine.library
        if pin := query.taught or engine.advice.pinned(query.text):
            return Outcome(pin, 1.0, query.fault)
        key = wording(query.text), query.example.input if library.bound else None
        if (stored := self._trusted.get(key)) is None:
            return None
        fits = [(library.parse_trusted(text), weight) for text, weight in stored.fits]
        allowed = [fit for fit in fits if not engine.is_rejected(query.text, fit[0])]
        votes = tally(allowed, engine.answers_to(query))
        if not votes or not votes[0].weight or votes[0].voters[0] != fits[0][0]:
            return None
        return Outcome(fits[0][0], min(votes[0].weight, 1.0), query.fault, "stored")

    @cached_property
    def _trusted(self) -> dict[tuple[str, str | None], Learned]:
        """By `wording`, and by input too where programs are bound to one. The more trusted wins."""
        engine = self.engine
        learned = self.learned if engine.recalls and engine.settings.additions else []
        return {
            (wording(triplet.question), triplet.input if engine.library.bound else None): triplet
            for triplet in sorted(learned, key=lambda triplet: triplet.trust)
            if triplet.trust > TRUSTED
        }

    def _template(self, query: Query) -> Outcome:
        """A kind of input that was seldom or never asked this borrows a program that runs on it."""
        if query.fault:
            return Outcome(reason=query.fault)
        examples, outcome = self._templates.get(query.text, (0, Outcome()))
        if examples >= _ENOUGH_EXAMPLES:
            return outcome
        template = template_and_kind(query.text)[0]
        alike = [text for text in self._templates if template_and_kind(text)[0] == template]
        if not alike:
            return Outcome(reason=self.unknown(template))
        for text in sorted(alike, key=lambda text: -self._templates[text][0]):
            outcome = self._templates[text][1]
            root = self.engine.library.modules[outcome.program[0]]
            # A network runs on anything, so that is no sign that it suits.
            if text == query.text or not root.network:
                with contextlib.suppress(Undefined):
                    root.function(*self._last_call(outcome.program, query.item))
                    return outcome
        return Outcome(reason=f"the run has no program for '{query.text}'")

    @cached_property
    def _templates(self) -> dict[str, tuple[int, Outcome]]:
        """Each one's examples and program. Its confidence is by Laplace's rule of succession."""
        advice, parse, templates = self.engine.advice, self.engine.library.parse_trusted, {}
        for question, examples, written, _, accuracy, _ in self.learned:
            pin = advice.pinned(question)
            program = pin or (parse(written) if written else ())
            if program and program not in advice.rejected(question):
                right = examples if pin else accuracy * examples
                templates[question] = examples, Outcome(program, (right + 1) / (examples + 2))
        return templates

    def _run(self, chosen: list[Outcome], queries: Sequence[Query], device: str) -> list[Outcome]:
        """A network answers all of its examples in one batch."""
        library, outcomes = self.engine.library, list(chosen)
        batches = defaultdict[int, dict[int, Any]](dict)
        for at, (outcome, query) in enumerate(zip(chosen, queries, strict=True)):
            if outcome.reason is not None:
                continue
            root = library[outcome.program[0]]
            try:
                call = self._last_call(outcome.program, query.item)
                if root.network and not root.copies:
                    batches[outcome.program[0]][at] = root.function(*call)
                else:
                    outcomes[at] = replace(outcome, value=plain(unwrapped(root.call(*call))))
            except Undefined as reason:
                outcomes[at] = Outcome(outcome.program, reason=str(reason))
        for module, features in batches.items():
            values = library.modules[module].answers([*features.values()], device)
            for at, value in zip(features, values, strict=True):
                outcomes[at] = replace(outcomes[at], value=value)
        return outcomes

    def _last_call(self, program: Program, item: Any) -> Call:
        library = self.engine.library
        return item, *(library.run(argument, item) for argument in library.arguments(program))

    def _judged(self, outcome: Outcome, query: Query) -> Outcome:
        outcome = with_calibrations(outcome, self.calibrations)
        if outcome.reason is not None or query.example.answer is None:
            return outcome
        is_right = self.engine.library.same_answer(outcome.value, normalise(query.example.answer))
        return replace(outcome, is_right=is_right)
