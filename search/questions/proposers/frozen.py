"""Seed a graph with a network that an earlier question has trained, if it suits this one."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Trial, Try
from progsmith.search.questions.proposers.proposer import Proposer, Situation


class Frozen(Proposer):
    origin = "frozen"

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        for trial in trials:
            self.offer(trial, partial(_reusable, now.standing.winners))
        return self


def _reusable(winners: Sequence[Program], one: Try) -> list[Program]:
    return one.trial.copies.reusable(winners) if one.trial.copies else []
