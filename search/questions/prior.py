"""Which programs a question's words call for, in the joint view of the lexicon and the network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from progsmith.languages.language import Grader
from progsmith.languages.program import Program, pack, unpack
from progsmith.models.predictor import Predictor
from progsmith.search.questions.lexicon import Lexicon

_BEST_GRADED = 4
_RIVALS = 16
_STEPS_TO_HALF_TRUST = 300

Ranking = dict[Program, float]
"""Programs with their log-weights, best first."""


@dataclass(frozen=True)
class Shortlist:
    question: str
    programs: list[Program]
    rivals: list[Program]


def shortlists(
    asked: Sequence[tuple[str, Grader]], lexicon: Lexicon, max_size: int
) -> list[Shortlist]:
    """The lexicon finds hundreds of programs for a question, too many for the network to score.

    It passes on its favourite, and the likeliest of those that the grader marks highest.
    """
    if not lexicon.settings.enabled:
        return [Shortlist(question, [], []) for question, _ in asked]
    picked = []
    for question, grade in asked:
        found = lexicon.propose(lexicon.read(question), max_size)
        marks = grade(found)
        ran = np.flatnonzero(~np.isnan(marks))
        best = ran[np.argsort(-marks[ran], kind="stable")[:_BEST_GRADED]]
        programs = dict.fromkeys(map(unpack, [*found[:1], *found[best]]))
        best_of_each_root = np.unique(found[:, 0], return_index=True)[1]
        rivals = map(unpack, [*found[:_RIVALS], *found[best_of_each_root]])
        picked.append(Shortlist(question, list(programs), list(rivals)))
    return picked


@dataclass(frozen=True)
class Proposal:
    ranking: Ranking
    rivals: list[Program]
    """The lexicon's own favourites, which it learns from."""


@dataclass(frozen=True)
class Prior:
    lexicon: Lexicon
    predictor: Predictor
    max_size: int

    def propose(self, found: Sequence[Shortlist], device: str) -> list[Proposal]:
        """Rank the network's beam together with each of the lexicon's shortlists."""
        questions = [shortlist.question for shortlist in found]
        beams: list[Ranking] = [{} for _ in found]
        if self.predictor.steps:
            beams = list(map(dict, self.predictor.propose(questions, self.max_size, device)))
        extras = [
            [program for program in shortlist.programs if program not in beam]
            for shortlist, beam in zip(found, beams, strict=True)
        ]
        rankings = self._rank(questions, extras, beams, device)
        return list(map(Proposal, rankings, (shortlist.rivals for shortlist in found)))

    def rank(
        self, questions: Sequence[str], programs: Sequence[Sequence[Program]], device: str
    ) -> list[Ranking]:
        """Rank programs that were found in some other way, on the same scale."""
        return self._rank(questions, programs, [{} for _ in questions], device)

    def _rank(
        self,
        questions: Sequence[str],
        programs: Sequence[Sequence[Program]],
        beams: Sequence[Ranking],
        device: str,
    ) -> list[Ranking]:
        marks = [[0.0] * len(own) for own in programs]
        if self.predictor.steps and any(programs):
            marks = self.predictor.score(questions, programs, device)
        trust = self.predictor.steps / (self.predictor.steps + _STEPS_TO_HALF_TRUST)
        rankings = []
        for question, own, own_marks, beam in zip(questions, programs, marks, beams, strict=True):
            ranking = beam | dict(zip(own, own_marks, strict=True))
            if self.lexicon.settings.enabled:
                scores = self.lexicon.score(self.lexicon.read(question), pack(list(ranking)))
                scores += trust * np.array(list(ranking.values()))
                ranking = dict(zip(ranking, scores.tolist(), strict=True))
            rankings.append(dict(sorted(ranking.items(), key=lambda entry: -entry[1])))
        return rankings
