"""One try at one triplet: seed its graph, search it, and weigh the programs that fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.seeds import stream
from progsmith.data.answers import Answer
from progsmith.languages.interpreter import Grader, Interpreter
from progsmith.languages.program import Packed, Program, pack
from progsmith.models.layers import softmax
from progsmith.search.questions.engines.lexicon.enumeration import best_programs
from progsmith.search.questions.engines.lexicon.lexicon import Contrast
from progsmith.search.questions.engines.lexicon.prior import Prior, Proposal, Ranking, Shortlist
from progsmith.search.questions.engines.lexicon.trainable import CopyGrader
from progsmith.search.questions.graph.graph import Graph, Node, mutate_until_fit
from progsmith.search.questions.graph.search import GraphSearch
from progsmith.search.questions.loop.progress import TRUSTED, Attempt, Fits

# The weight of a fit's accuracy against its log-probability. A template's accuracy can be trusted.
_ACCURACY_WEIGHT, _ACCURACY_WEIGHT_OF_TEMPLATES = 50.0, 10_000.0
_RAREST = 0.002


@dataclass
class Trial:
    question_id: int
    question: str
    grade: Grader
    answer: Answer = ""
    """That of the triplet's first example."""
    elsewhere: Grader | None = None
    """Gives the share of other inputs on which a program has that answer."""
    copies: CopyGrader | None = None
    """Takes the place of `grade` in the search, where questions train their own networks."""
    proposal: Proposal = field(default_factory=lambda: Proposal({}))
    neighbour: Program | None = None
    to_enumerate: Interpreter | None = None
    """The triplet's examples, if small programs have yet to be listed for it."""
    enumerated: Sequence[Program] = ()
    """Otherwise, what fitted in its last try."""
    graph: Graph = field(default_factory=Graph)


def attempt_all(prior: Prior, seed: int, round: int, trials: Sequence[Trial]) -> list[Attempt]:
    tries = [_Try(trial, prior) for trial in trials]
    endings = [one.search(stream(seed, "search", round, one.trial.question_id)) for one in tries]
    # The network ranks what the graphs have found in one batch.
    unranked = [(one, Shortlist(found)) for one in tries if (found := one.new_fits())]
    ranked = prior.rank([(one.trial.question, {}, found) for one, found in unranked], "cpu")
    for (one, _), proposal in zip(unranked, ranked, strict=True):
        one.ranking = prior.symmetry.merged(one.ranking | proposal.ranking)
    return [one.conclude(*ending) for one, ending in zip(tries, endings, strict=True)]


def is_settled(trial: Trial, prior: Prior) -> bool:
    """Whether the proposals already hold a perfect fit that is likely enough to believe."""
    fits = _fits(prior, trial.proposal.ranking, trial.copies or trial.grade, 1.0)
    return sum(weight for _, weight in fits) > TRUSTED


def accuracy_of_likeliest(ranking: Ranking, grade: Grader) -> float:
    """Return the accuracy of the likeliest program that runs, or 0 if none does."""
    accuracies = grade(pack(sorted(ranking, key=lambda program: -ranking[program])))
    return float(next(iter(accuracies[~np.isnan(accuracies)]), 0))


class _Try:
    def __init__(self, trial: Trial, prior: Prior) -> None:
        self.trial, self.ranking = trial, trial.proposal.ranking
        self._prior, self._settings = prior, prior.settings
        self._pin = prior.advice.pinned(trial.question)
        self._is_settled = bool(self._pin) or is_settled(trial, prior)
        self._grader = prior.without_rejected(trial.question, trial.copies or trial.grade)
        self._graded: set[bytes] = set()
        self._other_evaluations = trial.proposal.shortlist.evaluations
        graph = Graph() if prior.advice.rejected(trial.question) else trial.graph
        # Frozen copies come as seeds. As mutations too, they would multiply every graph.
        modules = prior.library.originals
        self._search = GraphSearch(graph, prior.library, self._grade, prior.settings.graph, modules)

    def search(self, rng: np.random.Generator) -> tuple[int, str]:
        """Return the number of steps, and why they stopped."""
        if self._pin:
            self._search.seed(self._pin, "pinned")
            return 0, "pinned"
        for origin, programs in self._seeds():
            for program in programs:
                self._search.seed(program, origin)
        if self._is_settled:
            return 0, "perfect"
        return mutate_until_fit(self._search, self._settings.graph.steps, rng)

    def new_fits(self) -> list[Program]:
        boundary, canonical = self._settings.pools.boundary, self._prior.canonical
        ran = [n for n in self._best_first() if n.accuracy is not None and n.accuracy >= boundary]
        found = [node.program for node in ran if node.program not in self.ranking]
        known = set(map(canonical, self.ranking)) if found else set()
        return [p for p in found if canonical(p) not in known][: self._settings.fits.keep]

    def conclude(self, steps: int, stop_reason: str) -> Attempt:
        trial, prior, settings = self.trial, self._prior, self._settings
        fits = _fits(prior, self.ranking, self._grade, settings.pools.boundary, self._rarity)
        if self._pin:
            fits = [(self._pin, 1.0)]
        if fits:
            best = self._search.seed(fits[0][0], "predictor")
        else:
            best = max(self._best_first(), key=lambda node: node.accuracy or 0)
        contrast = self._contrast() if fits and trial.proposal.shortlist.rivals else None
        graph = self._search.graph(settings.graph.frontier)
        ending = steps, stop_reason, best, fits, self._other_evaluations + len(self._graded)
        was_asked = not (self._pin or prior.has_templates or trial.copies)
        accuracy = accuracy_of_likeliest(trial.proposal.ranking, trial.grade) if was_asked else None
        to_train = self._to_train(fits, best.program)
        return Attempt(trial.question_id, graph, *ending, accuracy, contrast, to_train)

    def _seeds(self) -> Iterator[tuple[str, Sequence[Program]]]:
        """First comes the most accurate of the ranked programs or, if none runs, the likeliest."""
        trial, settings = self.trial, self._settings
        ran = _fits(self._prior, self.ranking, self._grade, 0.0)
        yield "predictor", [ran[0][0]] if ran else [*self.ranking][:1]
        yield "neighbour", [trial.neighbour] if trial.neighbour else []
        yield "shortest", [self._prior.library.shortest]
        if trial.copies:
            yield "frozen", trial.copies.reusable()
            yield "enumeration", trial.copies.best_programs() if settings.enumeration.size else []
        elif trial.to_enumerate and not self._is_settled:
            found, evaluations = best_programs(trial.to_enumerate, settings, self._prior.canonical)
            self._other_evaluations += evaluations
            yield "enumeration", found
        yield "enumeration", trial.enumerated

    def _contrast(self) -> Contrast:
        rivals = self.trial.proposal.shortlist.rivals
        programs = pack(list(dict.fromkeys([*self.ranking, *rivals])))
        accuracies = np.nan_to_num(self._grade(programs))
        best_ones, fit = accuracies == accuracies.max(), np.zeros(len(programs))
        fit[best_ones] = np.exp(self._rarity(programs[best_ones]))
        return Contrast(self.trial.question, programs, fit / fit.max())

    def _to_train(self, fits: Fits, best: Program) -> Program | None:
        """An untrained network fits by chance alone, so the likeliest program comes first.

        A triplet that no program fits yet trains the likeliest one that could learn its answer.
        """
        library, proposal = self._prior.library, self.trial.proposal
        others = [fits[0][0]] if fits else [*proposal.ranking, *proposal.shortlist.rivals, best]
        for program in [*proposal.ranking][:1] + others:
            network = program[0] in library.shared_networks and library[program[0]].network
            if network and network.can_give(self.trial.answer):
                return program
        return None

    def _grade(self, programs: Packed) -> Floats:
        self._graded.update(row.tobytes().rstrip(b"\0") for row in programs)
        return self._grader(programs)

    def _rarity(self, programs: Packed) -> Floats:
        """A fit that seldom gives this answer on other inputs is less likely to be spurious."""
        if self.trial.elsewhere is None or len(programs) == 1:
            return np.zeros(len(programs))
        self._other_evaluations += len(programs)
        shares = np.nan_to_num(self.trial.elsewhere(programs))
        return -self._settings.fits.surprise * np.log(shares + _RAREST)

    def _best_first(self) -> list[Node]:
        """Return the legal programs that were visited, by their scores."""
        visited = self._search.visited
        ordered = sorted(visited, key=self._search.score, reverse=True)
        return [visited[at] for at in ordered if not visited[at].mismatches]


def _fits(
    prior: Prior, ranking: Ranking, grade: Grader, boundary: float, bonus: Grader | None = None
) -> Fits:
    """Weigh the programs that reach `boundary`, by prior and by accuracy."""
    programs, scores = list(ranking), np.array(list(ranking.values())).clip(min=-1e9)
    accuracies = grade(pack(programs))
    fitting = np.flatnonzero(accuracies >= boundary)
    if not len(fitting):
        return []
    weight = _ACCURACY_WEIGHT_OF_TEMPLATES if prior.has_templates else _ACCURACY_WEIGHT
    merits = scores + weight * accuracies
    if bonus:
        merits[fitting] += bonus(pack([programs[at] for at in fitting]))
    kept = fitting[np.argsort(-merits[fitting], kind="stable")[: prior.settings.fits.keep]]
    return prior.weigh([programs[at] for at in kept], merits[kept], softmax(scores)[fitting].sum())
