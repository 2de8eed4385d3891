"""Seed a graph with the best of all small programs."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from progsmith.languages.interpreter import Interpreter
from progsmith.languages.program import Program
from progsmith.search.questions.attempt import Given, Trial, Try
from progsmith.search.questions.enumeration import best_programs
from progsmith.search.questions.proposers.proposer import Proposer, Situation


class Enumerated(Proposer):
    origin = "enumeration"

    def propose(self, trials: Sequence[Trial], now: Situation) -> Self:
        standing = now.standing
        for trial in trials:
            at = trial.question_id
            if trial.copies:
                self.offer(trial, partial(_with_new_copies, standing.winners))
            elif not standing.pools.tries[at] or at in standing.advised:
                self.offer(trial, partial(_best, now.setup.interpreter(now.library, at)))
            else:  # Enumerating again would find no more.
                self.offer(trial, Given([program for program, _ in standing.fits.get(at, [])]))
        return self


def _best(examples: Interpreter, one: Try) -> list[Program]:
    if one.is_settled:
        return []
    settings = one.settings
    found, evaluations = best_programs(
        examples, settings.enumeration, settings.fits.keep, one.prior.symmetry
    )
    one.evaluations += evaluations
    return [program for program in found if len(program) <= settings.graph.max_size]


def _with_new_copies(winners: Sequence[Program], one: Try) -> list[Program]:
    grader, settings = one.trial.copies, one.settings.enumeration
    assert grader
    found = [grader.best_programs(root, settings, winners) for root in grader.library.copies]
    return [program for own in found for program in own]
