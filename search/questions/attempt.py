"""One try at one triplet: seed its graph, search it, and weigh the programs that fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from progsmith.common.seeds import stream
from progsmith.languages.language import Grader
from progsmith.languages.program import Program, pack
from progsmith.search.questions.graph import Graph, Node
from progsmith.search.questions.graph_search import GraphSearch
from progsmith.search.questions.lexicon import Lesson, Lexicon
from progsmith.search.questions.prior import Prior, Proposal, Ranking
from progsmith.search.questions.settings import QuestionSettings

_DOUBT = 0.02  # Fits that hold this share of the prior are trusted by half.
_GUIDED_MODULES, _RANDOM_MODULES = 12, 2
_BIAS_PER_NAT, _WORST_BIAS = 0.05, -1.0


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
    lesson: Lesson | None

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
    searched = [
        _search(trial, prior.lexicon, settings, stream(seed, "search", round, trial.question_id))
        for trial in trials
    ]
    rankings = [trial.proposal.ranking for trial in trials]
    finds = [
        _new_fits(search, ranking, settings)
        for (search, _, _), ranking in zip(searched, rankings, strict=True)
    ]
    lucky = [at for at, found in enumerate(finds) if found]
    ranked = prior.rank([trials[at].question for at in lucky], [finds[at] for at in lucky], "cpu")
    for at, ranking in zip(lucky, ranked, strict=True):
        rankings[at] = rankings[at] | ranking
    return [
        _conclude(trial, ranking, settings, *result)
        for trial, ranking, result in zip(trials, rankings, searched, strict=True)
    ]


def is_settled(trial: Trial, settings: QuestionSettings) -> bool:
    """Whether the proposals already hold a perfect fit that is likely enough to believe."""
    fits = _weigh(trial.proposal.ranking, trial.grade, 1.0, settings)
    return sum(weight for _, weight in fits) > 0.5


def _search(
    trial: Trial, lexicon: Lexicon, settings: QuestionSettings, rng: np.random.Generator
) -> tuple[GraphSearch, int, str]:
    library, ranking = lexicon.library, trial.proposal.ranking
    modules = trial.modules or range(1, len(library))
    bias: Callable[[Node], float] = _no_bias
    if settings.graph.guided and lexicon.settings.enabled and ranking:
        modules, bias = _guidance(trial, lexicon, rng)
    search = GraphSearch(trial.graph, library, trial.grade, settings.graph, modules, bias)
    fits = _weigh(ranking, trial.grade, 0.0, settings)  # The most accurate proposal comes first.
    seeds = [
        (fits[0][0] if fits else next(iter(ranking), None), "predictor"),
        (trial.neighbour, "neighbour"),
        (library.shortest, "shortest"),
        *((program, origin) for find, origin in trial.more_seeds for program in find()),
    ]
    for program, origin in seeds:
        if program:
            search.seed(program, origin)

    def ends_search(node: Node) -> bool:
        if node.accuracy != 1:
            return False
        return not settings.fits.doubt or bias(node) >= _BIAS_PER_NAT * np.log(_DOUBT)

    if is_settled(trial, settings) or any(map(ends_search, search.graph.nodes)):
        return search, 0, "perfect"
    for step in range(settings.graph.steps):
        node = search.step(rng)
        if node is None:
            return search, step, "exhausted"
        if ends_search(node):
            return search, step + 1, "perfect"
    return search, settings.graph.steps, "budget"


def _guidance(
    trial: Trial, lexicon: Lexicon, rng: np.random.Generator
) -> tuple[list[int], Callable[[Node], float]]:
    """Return the modules that the question seems to need, and a penalty for straying from it."""
    reading = lexicon.read(trial.question)
    need = reading.meanings.sum(0)
    need[[module for program in trial.proposal.ranking for module in program]] += 1
    likely = 1 + np.argsort(-need[1:], kind="stable")[:_GUIDED_MODULES]
    modules = sorted({*likely.tolist(), *rng.integers(1, len(need), _RANDOM_MODULES).tolist()})
    best = lexicon.score(reading, pack(list(trial.proposal.ranking))).max()

    def bias(node: Node) -> float:
        if node.mismatches:
            return _WORST_BIAS / 2
        nats = lexicon.score(reading, pack([node.program]))[0] - best
        return float(max(_BIAS_PER_NAT * nats, _WORST_BIAS))

    return modules, bias


def _no_bias(node: Node) -> float:
    return 0.0


def _new_fits(search: GraphSearch, ranking: Ranking, settings: QuestionSettings) -> list[Program]:
    nodes = [n for n in search.graph.nodes if n.accuracy is not None and n.program not in ranking]
    fitting = [node for node in nodes if (node.accuracy or 0) >= settings.pools.boundary]
    return [n.program for n in sorted(fitting, key=search.score)[::-1][: settings.fits.keep]]


def _weigh(
    ranking: Ranking, grade: Grader, boundary: float, settings: QuestionSettings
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
    kept = fitting[np.argsort(-merit[fitting], kind="stable")[: settings.fits.keep]]
    weights = trust * np.exp(merit[kept] - np.logaddexp.reduce(merit[kept]))
    return [(programs[at], weight) for at, weight in zip(kept, weights.tolist(), strict=True)]


def _conclude(
    trial: Trial,
    ranking: Ranking,
    settings: QuestionSettings,
    search: GraphSearch,
    steps: int,
    stop_reason: str,
) -> Attempt:
    fits = _weigh(ranking, trial.grade, settings.pools.boundary, settings)
    if fits:
        best = search.graph.nodes[search.seed(fits[0][0], "predictor")]
    else:
        legal = (node for node in search.graph.nodes if node.visits and not node.mismatches)
        best = max(legal, key=lambda node: (node.accuracy or 0, search.score(node)))
    lesson = None
    if fits and settings.lexicon.enabled:
        programs = pack(list(dict.fromkeys([*ranking, *trial.proposal.rivals])))
        accuracies = np.nan_to_num(trial.grade(programs))
        lesson = Lesson(trial.question, programs, (accuracies >= accuracies.max()).astype(float))
    graph = search.graph.pruned(search.expectations().tolist(), settings.graph.frontier)
    return Attempt(trial.question_id, graph, steps, stop_reason, best, fits, lesson)
