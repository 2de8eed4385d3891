"""Choose the program for a question whose answer is not known: the likeliest one that runs."""

from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.language import Grader
from progsmith.languages.program import Packed, Program, pack
from progsmith.search.questions.prior import Ranking


@dataclass(frozen=True)
class Runs:
    """A grader that is blind to answers: 0 for a program that runs, and NaN for any other."""

    grade: Grader | None
    """On the one input that is asked about. With no input, every program passes."""

    def __call__(self, programs: Packed) -> Floats:
        return np.zeros(len(programs)) if self.grade is None else self.grade(programs) * 0


def choose_program(ranking: Ranking, runs: Runs, fallback: Program) -> Program:
    """Where no proposal runs, return the likeliest, so that its failure can be shown."""
    programs = list(ranking) or [fallback]
    return programs[int(np.isnan(runs(pack(programs))).argmin())]
