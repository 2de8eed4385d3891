"""A graph's third seed: the shortest legal program."""

from collections.abc import Sequence
from typing import Self

from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Given, Trial, Try
from progsmith.search.questions.proposers.proposer import Proposer, Situation


class Shortest(Proposer):
    origin = "shortest"

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        is_on = now.setup.settings.graph.shortest
        for trial in trials:
            self.offer(trial, Given([now.library.shortest]) if is_on else _if_empty)
        return self


def _if_empty(one: Try) -> list[Program]:
    """Even when it is turned off, it seeds a graph that would be empty."""
    return [] if one.has_seed else [one.prior.library.shortest]
