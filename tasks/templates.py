"""Answer posed examples, each with the program of its triplet."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from progsmith.common.errors import suggest
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program
from progsmith.languages.templates import Posed, template_of
from progsmith.tasks.outcome import Outcome

if TYPE_CHECKING:
    from progsmith.models.discriminator import Discriminator

_ENOUGH_EXAMPLES = 24  # On fewer, a wrong program may fit by luck.


class Learned(NamedTuple):
    program: Program
    examples: int
    accuracy: float = 1.0


@dataclass(frozen=True)
class Answerer:
    library: Library
    learned: Mapping[str, Learned]
    """By the text of each triplet."""
    networks: Mapping[int, "Discriminator"]

    def answer(self, posed: Sequence[Posed], device: str) -> list[Outcome]:
        outcomes = [self._run(one) for one in posed]
        seeing: dict[int, list[int]] = defaultdict(list)
        for at, outcome in enumerate(outcomes):
            if outcome.reason is None and (number := self._networks_of[outcome.program]):
                seeing[number].append(at)
        for number, places in seeing.items():
            from progsmith.models.discriminator import encode

            network = self.networks[number]
            data = encode(network.settings, [outcomes[at].value for at in places])
            answers = network.answers(data, np.arange(len(places)), device).tolist()
            for at, answer in zip(places, answers, strict=True):
                outcomes[at] = replace(outcomes[at], value=answer)
        return outcomes

    def unknown(self, template: str) -> str:
        known = [*map(template_of, self.learned)]
        hint = suggest(template, known) if known else "It has learned nothing yet: resume it."
        return f"the run has not learned a question like '{template}'. {hint}"

    def _run(self, posed: Posed) -> Outcome:
        """A kind that was seldom or never asked this borrows a program that runs on it."""
        if posed.refusal:
            return Outcome("", reason=posed.refusal)
        own = self.learned.get(posed.question)
        if own and own.examples >= _ENOUGH_EXAMPLES:
            return self._outcome(own, posed)
        kin = [one for text, one in self.learned.items() if template_of(text) == posed.template]
        if not kin:
            return Outcome("", reason=self.unknown(posed.template))
        # A network runs on anything, so that is no sign that it suits.
        usable = [k for k in kin if k is own or self.library.modules[k.program[0]].network is None]
        usable.sort(key=lambda one: -one.examples)
        outcomes = (self._outcome(one, posed) for one in usable)
        failure = Outcome("", reason=f"the run has no program for '{posed.question}'")
        return next((outcome for outcome in outcomes if outcome.reason is None), failure)

    def _outcome(self, learned: Learned, posed: Posed) -> Outcome:
        """The confidence is the program's accuracy, as if it had also met a miss and a hit."""
        program, examples, accuracy = learned
        text, confidence = self.library.format(program), (accuracy * examples + 1) / (examples + 2)
        try:
            return Outcome(text, self.library.run(program, posed.item), confidence=confidence)
        except Undefined as reason:
            return Outcome(text, reason=str(reason))

    @cached_property
    def _networks_of(self) -> dict[str, int | None]:
        programs = (learned.program for learned in self.learned.values())
        return {self.library.format(p): self.library.modules[p[0]].network for p in programs}
