"""Choose the program for a question whose answer is not known, and say how sure that is."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.interpreter import Grader
from progsmith.languages.module import Crashed, Undefined
from progsmith.languages.program import Packed, Program
from progsmith.search.questions.prior import Prior, Proposal

_NEGLIGIBLE = 1e-3  # Beside the likeliest program that runs.
_PER_UNKNOWN_WORD = 0.4


@dataclass(frozen=True)
class RunsOrNot:
    """A grader that is blind to answers: 1 for a program that runs, and NaN for any other."""

    grade: Grader | None
    """On the one input that is asked about. With no input, every program passes."""

    def __call__(self, programs: Packed) -> Floats:
        return np.ones(len(programs)) if self.grade is None else self.grade(programs) * 0 + 1


def choose_program(
    question: str, proposal: Proposal, prior: Prior, answer: Callable[[Program], Hashable]
) -> tuple[Program, float]:
    """Return the likeliest program for the likeliest answer, and the confidence in that answer.

    The probability of a program that fails counts against the answer. If all fail, the likeliest
    is returned.
    """
    programs = list(proposal.ranking) or [prior.library.shortest]
    scores = np.array(list(proposal.ranking.values())).clip(min=-1e9)
    voters: dict[Hashable, Program] = {}
    votes: dict[Hashable, float] = defaultdict(float)
    chances = np.exp(scores - np.logaddexp.reduce(scores)).tolist()
    for program, chance in zip(programs, chances, strict=False):
        if votes and chance <= _NEGLIGIBLE * max(votes.values()):
            break
        try:
            given = answer(program)
        except Undefined as reason:
            if isinstance(reason, Crashed) and not votes:
                return program, 0.0  # A less likely program would answer another question.
            continue
        voters.setdefault(given, program)
        votes[given] += chance
    if not votes:
        return programs[0], 0.0
    winner = max(votes, key=votes.__getitem__)
    unknown = [] if prior.advice.pinned(question) else prior.predictor.unknown_words(question)
    return voters[winner], votes[winner] * proposal.support * _PER_UNKNOWN_WORD ** len(unknown)
