"""A graph's third seed: the shortest legal program."""

from collections.abc import Sequence
from typing import Self

from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Trial, Try
from progsmith.search.questions.proposers.proposer import Proposer, Situation


class Shortest(Proposer):
    origin = "shortest"

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        for trial in trials:
            self.offer(trial, _shortest)
        return self


def _shortest(one: Try) -> list[Program]:
    """Even when it is turned off, it seeds a graph that would be empty."""
    return [one.prior.library.shortest] if one.settings.graph.shortest or not one.has_seed else []
