"""One try at one triplet: seed its graph, search it, and weigh the programs that fit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.seeds import stream
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.language import Grader
from progsmith.languages.program import Packed, Program, pack
from progsmith.search.questions.enumeration import best_programs
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.graph_search import GraphSearch
from progsmith.search.questions.lexicon import Lesson
from progsmith.search.questions.prior import Prior, Proposal, Ranking, Shortlist
from progsmith.search.questions.settings import QuestionSettings

_DOUBT = 0.02  # Fits that hold this share of the prior are trusted by half.
_RAREST = 0.002


@dataclass
class Trial:
    """All that one try needs, so that it can be sent to any worker."""

    question_id: int
    question: str
    grade: Grader
    proposal: Proposal
    neighbour: Program | None = None
    graph: Graph = field(default_factory=Graph)
    modules: Sequence[int] | None = None
    """Those that mutations may bring in, if not all."""
    elsewhere: Grader | None = None
    """Gives the share of other inputs on which a program has this triplet's first answer."""
    examples: Interpreter | None = None
    """What to enumerate programs on, if they are to be."""
    more_seeds: Sequence[tuple[Callable[[], list[Program]], str]] = ()
    """Ways of finding seeds that are slow, and so wait for the worker, each with its origin."""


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
    lesson: Lesson | None = None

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
    tries = [_Try(t, prior, settings, stream(seed, "search", round, t.question_id)) for t in trials]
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
    fits = _weigh(trial.proposal.ranking, trial.grade, 1.0, settings)
    return sum(weight for _, weight in fits) > 0.5


class _Try:
    def __init__(
        self, trial: Trial, prior: Prior, settings: QuestionSettings, rng: np.random.Generator
    ) -> None:
        self.trial, self.ranking = trial, trial.proposal.ranking
        self._prior, self._settings, self._rng = prior, settings, rng
        self._pin = prior.advice.pinned(trial.question)
        self._is_settled = bool(self._pin) or is_settled(trial, settings)
        self._heedful = prior.heeding(trial.question, trial.grade)
        self._graded: set[bytes] = set()
        self._evaluations = trial.proposal.shortlist.evaluations
        self._steps, self._stop_reason = 0, "pinned" if self._pin else "perfect"
        modules = trial.modules or range(1, len(prior.library))
        graph = Graph() if prior.advice.rejected(trial.question) else trial.graph
        self._search = GraphSearch(graph, prior.library, self._grade, settings.graph, modules)

    def search(self) -> None:
        for program, origin in self._seeds():
            self._search.seed(program, origin)
        if self._is_settled or any(n.accuracy == 1 for n in self._search.visited.values()):
            return
        while self._steps < self._settings.graph.steps:
            if (node := self._search.step(self._rng)) is None:
                self._stop_reason = "exhausted"
                return
            self._steps += 1
            if node.accuracy == 1:
                return
        self._stop_reason = "budget"

    def new_fits(self) -> list[Program]:
        boundary, canonical = self._settings.pools.boundary, self._prior.symmetry.canonical
        ran = [n for n in self._best_first() if n.accuracy is not None and n.accuracy >= boundary]
        found = [node.program for node in ran if node.program not in self.ranking]
        known = set(map(canonical, self.ranking)) if found else set()
        return [p for p in found if canonical(p) not in known][: self._settings.fits.keep]

    def conclude(self) -> Attempt:
        trial, settings = self.trial, self._settings
        fits = _weigh(self.ranking, self._grade, settings.pools.boundary, settings, self._surprise)
        if self._pin:
            fits = [(self._pin, 1.0)]
        if fits:
            best = self._search.seed(fits[0][0], "pinned" if self._pin else "predictor")
        else:
            best = max(self._best_first(), key=lambda node: node.accuracy or 0)
        lesson = None
        if fits and (rivals := trial.proposal.shortlist.rivals):
            programs = pack(list(dict.fromkeys([*self.ranking, *rivals])))
            accuracies = np.nan_to_num(self._grade(programs))
            best_ones, fit = accuracies == accuracies.max(), np.zeros(len(programs))
            fit[best_ones] = np.exp(self._surprise(programs[best_ones]))
            lesson = Lesson(trial.question, programs, fit / fit.max())
        graph = self._search.graph(settings.graph.frontier)
        ending = self._steps, self._stop_reason, best, fits, self._evaluations + len(self._graded)
        return Attempt(trial.question_id, graph, *ending, lesson)

    def _seeds(self) -> Iterator[tuple[Program, str]]:
        trial, settings = self.trial, self._settings
        if self._pin:
            yield self._pin, "pinned"
            return
        fits = _weigh(self.ranking, self._grade, 0.0, settings)  # The most accurate comes first.
        if proposed := fits[0][0] if fits else next(iter(self.ranking), None):
            yield proposed, "predictor"
        if trial.neighbour:
            yield trial.neighbour, "neighbour"
        if settings.graph.shortest or not self._search.visited:
            yield self._prior.library.shortest, "shortest"
        if trial.examples and not self._is_settled:
            listed, evaluations = best_programs(
                trial.examples, settings.enumeration, settings.fits.keep, self._prior.symmetry
            )
            self._evaluations += evaluations
            yield from ((p, "enumeration") for p in listed if len(p) <= settings.graph.max_size)
        yield from ((program, origin) for find, origin in trial.more_seeds for program in find())

    def _grade(self, programs: Packed) -> Floats:
        self._graded.update(row.tobytes().rstrip(b"\0") for row in programs)
        return self._heedful(programs)

    def _surprise(self, programs: Packed) -> Floats:
        """Return how great a coincidence each fit would be, were its program not the one meant."""
        if self.trial.elsewhere is None or len(programs) == 1:
            return np.zeros(len(programs))
        self._evaluations += len(programs)
        shares = np.nan_to_num(self.trial.elsewhere(programs))
        return -self._settings.fits.surprise * np.log(shares + _RAREST)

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
    trust = share / (share + _DOUBT) if settings.fits.doubt else 1.0
    merit = scores + settings.fits.accuracy * accuracies
    if bonus:
        merit[fitting] += bonus(pack([programs[at] for at in fitting]))
    kept = fitting[np.argsort(-merit[fitting], kind="stable")[: settings.fits.keep]]
    weights = trust * np.exp(merit[kept] - np.logaddexp.reduce(merit[kept]))
    return [(programs[at], weight) for at, weight in zip(kept, weights.tolist(), strict=True)]
