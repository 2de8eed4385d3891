"""Choose the program for a question whose answer is not known: the likeliest one that runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.language import Grader
from progsmith.languages.program import Packed, Program, pack
from progsmith.search.questions.prior import Prior


@dataclass(frozen=True)
class Query:
    question: str
    grade: Grader | None
    """On the one input that is asked about. Only whether a program runs is read from it."""

    def runs(self, programs: Packed) -> Floats:
        """Return 0 for a program that runs, and NaN for one that does not."""
        return np.zeros(len(programs)) if self.grade is None else self.grade(programs) * 0


def choose_programs(queries: Sequence[Query], prior: Prior, device: str) -> list[Program]:
    """Where no proposal runs, return the likeliest, so that its failure can be shown."""
    questions = [query.question for query in queries]
    proposals = prior.propose(questions, [query.runs for query in queries], device)
    chosen = []
    for query, proposal in zip(queries, proposals, strict=True):
        programs = list(proposal.ranking) or [prior.lexicon.library.shortest]
        chosen.append(programs[int(np.isnan(query.runs(pack(programs))).argmin())])
    return chosen
