"""One try at one triplet: seed its graph, search it, and weigh the programs that fit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.seeds import stream
from progsmith.languages.interpreter import Grader, Interpreter
from progsmith.languages.program import Packed, Program, pack
from progsmith.search.questions.building.contrast import Derivations
from progsmith.search.questions.copies import CopyGrader
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.graph_search import GraphSearch
from progsmith.search.questions.lexicon import Contrast
from progsmith.search.questions.prior import Prior, Proposal, Ranking, Shortlist
from progsmith.search.questions.settings import QuestionSettings

TRUSTED = 0.5
"""Fits whose weights add up to more than this are believed."""

_DOUBT = 0.02  # Fits that have only this share of the probability are trusted by half.
_RAREST = 0.002


Seeds = Callable[["Try"], Iterable[Program]]
"""Finds programs to start a graph from. It is called on the worker, so it may be slow."""


@dataclass(frozen=True)
class Given:
    """Seeds that are known already."""

    programs: Sequence[Program]

    def __call__(self, _: object) -> Sequence[Program]:
        return self.programs


@dataclass
class Trial:
    """All that one try needs, so that it can be sent to any worker."""

    question_id: int
    question: str
    grade: Grader
    elsewhere: Grader | None = None
    """Gives the share of other inputs on which a program has this triplet's first answer."""
    copies: CopyGrader | None = None
    """Takes the place of `grade` in the search, where questions train their own networks."""
    proposal: Proposal = field(default_factory=lambda: Proposal({}))
    seeds: list[tuple[str, Seeds]] = field(default_factory=list)
    """From the proposers, each under its origin."""
    graph: Graph = field(default_factory=Graph)
    examples: Interpreter | None = None
    """For the builder, as are the rest."""
    earlier: Sequence[tuple[str, Program]] = ()
    """What fitted in the last try, each under its origin."""
    steps: int = 0


@dataclass(frozen=True)
class Attempt:
    question_id: int
    graph: Graph
    steps: int
    stop_reason: str
    best: Node
    fits: list[tuple[Program, float]]
    """Programs at the boundary or above. Their weights add up to the trust in them."""
    evaluations: int
    """Programs that were run on the triplet's inputs."""
    contrast: Contrast | Derivations | None = None
    prior_accuracy: float | None = None
    """That of the likeliest answer before the search, or None if the prior was not asked."""

    def swapped(self, program: Program, accuracy: float, boundary: float) -> "Attempt":
        """Return the try as if it had ended on this swap of its best program."""
        nodes, edges = self.graph.nodes, self.graph.edges
        parent = [node.program for node in nodes].index(self.best.program)
        best = Node(program, 0, self.best.origin, parent, accuracy, visits=1)
        graph = Graph([*nodes, best], [*edges, (parent, len(nodes), "swap")])
        return replace(self, graph=graph, best=best, fits=[(program, 1.0)] * (accuracy >= boundary))


def attempt_all(
    trials: Sequence[Trial], prior: Prior, settings: QuestionSettings, seed: int, round: int
) -> list[Attempt]:
    tries = [Try(t, prior, settings, stream(seed, "search", round, t.question_id)) for t in trials]
    for one in tries:
        one.search()
    # The network ranks what the graphs have found in one batch.
    lucky = [(one, Shortlist(found)) for one in tries if (found := one.new_fits())]
    ranked = prior.rank([(one.trial.question, {}, found) for one, found in lucky], "cpu")
    for (one, _), proposal in zip(lucky, ranked, strict=True):
        one.ranking = prior.symmetry.merged(one.ranking | proposal.ranking)
    return [one.conclude() for one in tries]


def is_settled(trial: Trial, settings: QuestionSettings) -> bool:
    """Whether the proposals already hold a perfect fit that is likely enough to believe."""
    fits = _weigh(trial.proposal.ranking, trial.copies or trial.grade, 1.0, settings)
    return sum(weight for _, weight in fits) > TRUSTED


def trust_in(share: float, settings: QuestionSettings) -> float:
    """Return how far to believe fits that have this share of the prior's probability."""
    return share / (share + _DOUBT) if settings.fits.doubt else 1.0


def accuracy_of_likeliest(ranking: Ranking, grade: Grader) -> float:
    """Return the accuracy of the likeliest program that runs, or 0 if none does."""
    accuracies = grade(pack(sorted(ranking, key=lambda program: -ranking[program])))
    return float(next(iter(accuracies[~np.isnan(accuracies)]), 0))


class Try:
    def __init__(
        self, trial: Trial, prior: Prior, settings: QuestionSettings, rng: np.random.Generator
    ) -> None:
        self.trial, self.ranking = trial, trial.proposal.ranking
        self.prior, self.settings, self._rng = prior, settings, rng
        self._pin = prior.advice.pinned(trial.question)
        self.is_settled = bool(self._pin) or is_settled(trial, settings)
        self.evaluations = trial.proposal.shortlist.evaluations
        """Programs that were run to find seeds."""
        self._grader = prior.without_rejected(trial.question, trial.copies or trial.grade)
        self._graded: set[bytes] = set()
        self._steps, self._stop_reason = 0, "pinned" if self._pin else "perfect"
        library = prior.library
        # Frozen copies come as seeds. As mutations too, they would multiply every graph.
        modules = library.originals
        graph = Graph() if prior.advice.rejected(trial.question) else trial.graph
        self._search = GraphSearch(graph, library, self._grade, settings.graph, modules)

    @property
    def has_seed(self) -> bool:
        return bool(self._search.visited)

    def best_ranked(self) -> list[Program]:
        """Return the most accurate of the ranked programs or, if none runs, the likeliest."""
        fits = _weigh(self.ranking, self._grade, 0.0, self.settings)
        return [fits[0][0]] if fits else [*self.ranking][:1]

    def search(self) -> None:
        for program, origin in self._seeds():
            self._search.seed(program, origin)
        if self.is_settled or any(n.accuracy == 1 for n in self._search.visited.values()):
            return
        while self._steps < self.settings.graph.steps:
            if (node := self._search.step(self._rng)) is None:
                self._stop_reason = "exhausted"
                return
            self._steps += 1
            if node.accuracy == 1:
                return
        self._stop_reason = "budget"

    def new_fits(self) -> list[Program]:
        boundary, canonical = self.settings.pools.boundary, self.prior.symmetry.canonical
        ran = [n for n in self._best_first() if n.accuracy is not None and n.accuracy >= boundary]
        found = [node.program for node in ran if node.program not in self.ranking]
        known = set(map(canonical, self.ranking)) if found else set()
        return [p for p in found if canonical(p) not in known][: self.settings.fits.keep]

    def conclude(self) -> Attempt:
        trial, settings = self.trial, self.settings
        fits = _weigh(self.ranking, self._grade, settings.pools.boundary, settings, self._surprise)
        if self._pin:
            fits = [(self._pin, 1.0)]
        if fits:
            best = self._search.seed(fits[0][0], "pinned" if self._pin else "predictor")
        else:
            best = max(self._best_first(), key=lambda node: node.accuracy or 0)
        contrast = None
        if fits and (rivals := trial.proposal.shortlist.rivals):
            programs = pack(list(dict.fromkeys([*self.ranking, *rivals])))
            accuracies = np.nan_to_num(self._grade(programs))
            best_ones, fit = accuracies == accuracies.max(), np.zeros(len(programs))
            fit[best_ones] = np.exp(self._surprise(programs[best_ones]))
            contrast = Contrast(trial.question, programs, fit / fit.max())
        graph = self._search.graph(settings.graph.frontier)
        ending = self._steps, self._stop_reason, best, fits, self.evaluations + len(self._graded)
        prior_accuracy = None
        if not self._pin and not trial.copies:
            prior_accuracy = accuracy_of_likeliest(trial.proposal.ranking, trial.grade)
        return Attempt(trial.question_id, graph, *ending, contrast, prior_accuracy)

    def _seeds(self) -> Iterator[tuple[Program, str]]:
        if self._pin:
            yield self._pin, "pinned"
            return
        for origin, find in self.trial.seeds:
            yield from ((program, origin) for program in find(self))

    def _grade(self, programs: Packed) -> Floats:
        self._graded.update(row.tobytes().rstrip(b"\0") for row in programs)
        return self._grader(programs)

    def _surprise(self, programs: Packed) -> Floats:
        """A program that seldom gives this answer on other inputs is less likely to be luck."""
        if self.trial.elsewhere is None or len(programs) == 1:
            return np.zeros(len(programs))
        self.evaluations += len(programs)
        shares = np.nan_to_num(self.trial.elsewhere(programs))
        return -self.settings.fits.surprise * np.log(shares + _RAREST)

    def _best_first(self) -> list[Node]:
        """Return the legal programs that were visited, by their scores."""
        visited = self._search.visited
        ordered = sorted(visited, key=self._search.score, reverse=True)
        return [visited[at] for at in ordered if not visited[at].mismatches]


def _weigh(
    ranking: Ranking,
    grade: Grader,
    boundary: float,
    settings: QuestionSettings,
    bonus: Grader | None = None,
) -> list[tuple[Program, float]]:
    """Share the trust among the programs that reach `boundary`, by prior and by accuracy."""
    programs, scores = list(ranking), np.array(list(ranking.values())).clip(min=-1e9)
    accuracies = grade(pack(programs))
    fitting = np.flatnonzero(accuracies >= boundary)
    if not len(fitting):
        return []
    share = np.exp(np.logaddexp.reduce(scores[fitting]) - np.logaddexp.reduce(scores))
    trust = trust_in(share, settings)
    merit = scores + settings.fits.accuracy * accuracies
    if bonus:
        merit[fitting] += bonus(pack([programs[at] for at in fitting]))
    kept = fitting[np.argsort(-merit[fitting], kind="stable")[: settings.fits.keep]]
    weights = trust * np.exp(merit[kept] - np.logaddexp.reduce(merit[kept]))
    return [(programs[at], weight) for at, weight in zip(kept, weights.tolist(), strict=True)]
