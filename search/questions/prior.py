"""Which programs a question's words call for, by the lexicon and the network together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.parallel import Parallel
from progsmith.languages.interpreter import Grader
from progsmith.languages.library import Library
from progsmith.languages.program import Packed, Program, pack, unpack
from progsmith.models.predictor import Predictor
from progsmith.search.questions.advice import Advice
from progsmith.search.questions.lexicon import Contrast, Lexicon
from progsmith.search.questions.symmetry import Symmetry

_BEST_GRADED, _OTHER_ROOTS = 4, 3
_RIVALS = 16
_FIRST_GRADED = 8
_STEPS_TO_HALF_TRUST = 300
_UNTRAINED_COST_PER_MODULE = 2.0

Asked = tuple[str, Grader]

Ranking = dict[Program, float]
"""Programs with their log-weights, best first."""


@dataclass(frozen=True)
class Shortlist:
    """The lexicon finds hundreds of programs for a question, too many for the network to score."""

    programs: list[Program] = field(default_factory=list)
    rivals: list[Program] = field(default_factory=list)
    """The lexicon's likeliest programs, among which it learns to rank the fits first."""
    evaluations: int = 0


@dataclass(frozen=True)
class Proposal:
    ranking: Ranking
    shortlist: Shortlist = field(default_factory=Shortlist)
    support: float = 1.0
    """The share of the network's probability that lies on these programs."""


@dataclass(frozen=True)
class Prior:
    lexicon: Lexicon
    predictor: Predictor
    symmetry: Symmetry
    max_size: int
    advice: Advice = field(default_factory=Advice)

    @property
    def library(self) -> Library:
        return self.lexicon.library

    def frozen(self) -> "Prior":
        """Return it without the optimisers' state, which is most of what a worker would be sent."""
        return replace(self, lexicon=self.lexicon.frozen(), predictor=self.predictor.frozen())

    def with_library(self, library: Library) -> "Prior":
        return replace(self, lexicon=replace(self.lexicon, library=library))

    def propose(self, asked: Sequence[Asked], workers: Parallel, device: str) -> list[Proposal]:
        """Guess, shortlist and rank: the network on its device, and the lexicon on every core."""
        prior, has_lexicon = self.frozen(), self.lexicon.settings.enabled
        if device == "cpu" and has_lexicon:
            return workers.map(prior._all_on_cpu, asked, _question_length)
        questions = [question for question, _ in asked]
        beams = workers.map(partial(prior.guess, device=device), questions, len, device)
        if not has_lexicon:  # Then ranking is little work, and a grader may be large to send.
            guesses = zip(questions, beams, strict=True)
            return prior.rank([(*guess, Shortlist()) for guess in guesses], "cpu")
        guessed = [(*one, beam) for one, beam in zip(asked, beams, strict=True)]
        shortlists = workers.map(prior.shortlists, guessed, _question_length)
        found = [*zip(questions, beams, shortlists, strict=True)]
        return workers.map(partial(prior.rank, device=device), found, _question_length, device)

    def _all_on_cpu(self, asked: Sequence[Asked]) -> list[Proposal]:
        questions = [question for question, _ in asked]
        beams = self.guess(questions, "cpu")
        found = self.shortlists([(*pair, beam) for pair, beam in zip(asked, beams, strict=True)])
        return self.rank([*zip(questions, beams, found, strict=True)], "cpu")

    def guess(self, questions: Sequence[str], device: str) -> list[Ranking]:
        """Return the network's beam for each question."""
        if not self.predictor.steps:
            return [{} for _ in questions]
        return list(map(dict, self.predictor.propose(questions, self.max_size, device)))

    def shortlists(self, asked: Sequence[tuple[str, Grader, Ranking]]) -> list[Shortlist]:
        """Ask the lexicon, unless the network is sure of a program and that program fits."""
        return [self._shortlist(*one) for one in asked]

    def rank(self, found: Sequence[tuple[str, Ranking, Shortlist]], device: str) -> list[Proposal]:
        """Put each beam and shortlist on one scale, and then let users' advice overrule it."""
        extras = [[p for p in own.programs if p not in beam] for _, beam, own in found]
        scores = [[-_UNTRAINED_COST_PER_MODULE * len(p) for p in own] for own in extras]
        if self.predictor.steps and (wanted := [at for at, own in enumerate(extras) if own]):
            questions, programs = [found[at][0] for at in wanted], [extras[at] for at in wanted]
            scored = self.predictor.score(questions, programs, device)
            for at, own_scores in zip(wanted, scored, strict=True):
                scores[at] = own_scores
        return [
            self._proposal(question, beam | dict(zip(own, own_scores, strict=True)), shortlist)
            for (question, beam, shortlist), own, own_scores in zip(
                found, extras, scores, strict=True
            )
        ]

    def without_rejected(self, question: str, grade: Grader) -> Grader:
        """Return a grader on which a rejected program, in any order of its parts, does not run."""
        if not self.advice.rejected(question):
            return grade

        def grade_others(programs: Packed) -> Floats:
            rejected = [self.is_rejected(question, unpack(row)) for row in programs]
            return np.where(rejected, np.nan, grade(programs))

        return grade_others

    def pinned_contrasts(self, pins: Sequence[tuple[str, Program]]) -> list[Contrast]:
        contrasts = []
        for question, pin in pins:
            meanings = self.lexicon.read(question)
            found = self.lexicon.propose(meanings, self.max_size)
            programs = list(dict.fromkeys([pin, *_rivals(found)]))
            forms = [*map(self.symmetry.canonical, programs)]
            if np.isfinite(self.lexicon.score(meanings, pack([pin]))[0]):
                fit = np.array([form == forms[0] for form in forms], float)
                contrasts.append(Contrast(question, pack(programs), fit, is_certain=True))
        return contrasts

    def _shortlist(self, question: str, grade: Grader, beam: Ranking) -> Shortlist:
        if not self.lexicon.settings.enabled or self.advice.pinned(question):
            return Shortlist()
        grade = self.without_rejected(question, grade)
        likeliest, score = next(iter(self.symmetry.merged(beam).items()), ((), -math.inf))
        if math.exp(score) > self.lexicon.settings.skip_above and grade(pack([likeliest]))[0] == 1:
            return Shortlist()
        found = self.lexicon.propose(self.lexicon.read(question), self.max_size)
        accuracies = grade(found[:_FIRST_GRADED])
        while len(accuracies) < len(found) and 1 not in accuracies:
            accuracies = np.append(accuracies, grade(found[len(accuracies) : 2 * len(accuracies)]))
        ran = np.flatnonzero(~np.isnan(accuracies))
        best: dict[Program, Program] = {}
        for program in map(unpack, found[ran[np.argsort(-accuracies[ran], kind="stable")]]):
            best.setdefault(self.symmetry.canonical(program), program)
            if len(best) == _BEST_GRADED:
                break
        # Another root understands the whole question in another way, however low it ranks.
        by_root = _best_of_each_root(found)
        fitting = by_root[grade(by_root) == 1][:_OTHER_ROOTS]
        programs = dict.fromkeys([*map(unpack, [*found[:1], *fitting]), *best.values()])
        return Shortlist(list(programs), _rivals(found), len(accuracies) + len(by_root))

    def _proposal(self, question: str, ranking: Ranking, shortlist: Shortlist) -> Proposal:
        if pin := self.advice.pinned(question):
            return Proposal({pin: 0.0})
        ranking = {p: score for p, score in ranking.items() if not self.is_rejected(question, p)}
        steps = self.predictor.steps
        support = min(sum(map(math.exp, ranking.values())), 1.0) if steps else 1.0
        if self.lexicon.settings.enabled:
            # Early in training the network's probabilities are all low, so discount them.
            support **= min(steps / _STEPS_TO_HALF_TRUST, 1)
            scores = self.lexicon.score(self.lexicon.read(question), pack(list(ranking)))
            scores += steps / (steps + _STEPS_TO_HALF_TRUST) * np.array(list(ranking.values()))
            ranking = dict(zip(ranking, scores.tolist(), strict=True))
        return Proposal(self.symmetry.merged(ranking), shortlist, support)

    def unknown_words(self, question: str) -> list[str]:
        return self.predictor.unknown_words(question)

    def is_rejected(self, question: str, program: Program) -> bool:
        canonical = self.symmetry.canonical
        return any(canonical(p) == canonical(program) for p in self.advice.rejected(question))


def _question_length(entry: tuple[Any, ...]) -> int:
    return len(entry[0])


def _rivals(found: Packed) -> list[Program]:
    return list(map(unpack, [*found[:_RIVALS], *_best_of_each_root(found)]))


def _best_of_each_root(found: Packed) -> Packed:
    return found[np.sort(np.unique(found[:, 0], return_index=True)[1])]
