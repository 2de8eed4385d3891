"""The strategies that derivation graphs are compared with.

Enumeration, Monte Carlo, MCTS and the genetic algorithm train whole programs. The two forms of NEAR
expand one rule at a time, and train stand-ins in the holes to estimate the cost to go.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule, Term
from progsmith.languages.differentiable.graph import Graph
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.workbench import Workbench

_SAMPLES = 20
"""Programs in one step, and the size of the genetic population."""
_EXPLORATION = 0.1
"""The weight of the UCT bonus in MCTS."""
_MUTATION = 0.3
"""The chance that a genetic child is mutated, and not crossed."""
_BOUND_GROWTH = 1.1

_Derivation = tuple[str, ...]
_Holes = tuple[tuple[str, int], ...]
"""The symbols still to expand, left-most first, each with the levels that it may use."""


def programs_by_cost(grammar: DifferentiableGrammar, depth: int) -> Iterator[Term]:
    """Yield every program of at most `depth` levels, cheapest first."""
    order = count()
    heap: list[tuple[float, int, float, _Derivation, _Holes]]
    heap = [(0.0, next(order), 0.0, (), ((grammar.start, depth),))]
    while heap:
        _, _, cost, derivation, holes = heapq.heappop(heap)
        if not holes:
            yield grammar.term(derivation)
            continue
        # Among equals the newest leaves first, which keeps the heap small.
        for rule in reversed(grammar.options(*holes[0])):
            rest, spent = _expanded(holes, rule), cost + rule.cost
            least = spent + sum(grammar.cheapest(*hole) for hole in rest)
            heapq.heappush(heap, (least, -next(order), spent, (*derivation, rule.name), rest))


def enumeration(bench: Workbench) -> None:
    """Train the next programs in order of cost."""
    start, samples = bench.state.fits - len(bench.grammar.ready_made), _samples(bench)
    programs = list(islice(programs_by_cost(bench.grammar, bench.depth), start, start + samples))
    bench.fit_programs(programs)
    if len(programs) < samples:
        bench.finish("tried every program")


def monte_carlo(bench: Workbench) -> None:
    """Sample programs below a prefix, then extend it by the rule whose samples did best."""
    state, grammar = bench.state, bench.grammar
    penalties = _penalties_by_prefix(bench)
    prefix: _Derivation = ()
    holes: _Holes = ((grammar.start, bench.depth),)
    for _ in range(int(state.counters.get("prefix", 0))):
        tried = [r for r in grammar.options(*holes[0]) if (*prefix, r.name) in penalties]
        if not tried:
            break
        rule = min(tried, key=lambda rule: float(np.mean(penalties[*prefix, rule.name])))
        prefix, holes = (*prefix, rule.name), _expanded(holes, rule)
        if not holes:
            prefix, holes = (), ((grammar.start, bench.depth),)
            break
    samples = range(_samples(bench))
    bench.fit_programs(grammar.term(prefix + _rollout(bench, holes)) for _ in samples)
    state.counters["prefix"] = len(prefix) + 1


def mcts(bench: Workbench) -> None:
    """Descend by UCT to a rule not yet tried there, and finish the program at random."""
    grammar = bench.grammar
    for _ in range(_samples(bench)):
        penalties = _penalties_by_prefix(bench)
        prefix: _Derivation = ()
        holes: _Holes = ((grammar.start, bench.depth),)
        while holes and prefix in penalties:
            rules = grammar.options(*holes[0])
            reach = math.log(len(penalties[prefix]))
            values = np.array(
                [
                    _EXPLORATION * math.sqrt(reach / len(seen)) - sum(seen) / len(seen)
                    if (seen := penalties.get((*prefix, rule.name)))
                    else math.inf
                    for rule in rules
                ]
            )
            rule = rules[bench.rng.choice(np.flatnonzero(values == values.max()))]
            prefix, holes = (*prefix, rule.name), _expanded(holes, rule)
        bench.fit_program(grammar.term(prefix + _rollout(bench, holes)))


def genetic(bench: Workbench) -> None:
    """Breed one generation, by tournament selection, crossover and mutation."""
    state, rng = bench.state, bench.rng
    parents = [network.strongest(bench.depth) for network in state.queue]

    def tournament() -> Term:
        return parents[int(rng.integers(len(parents), size=2).min())]

    def child() -> Term:
        if not parents:
            return _random_term(bench, bench.grammar.start, bench.depth)
        program = tournament()
        places = list(program.walk())
        place, old = places[rng.integers(len(places))]
        symbol, room = old.rule.symbol, bench.depth - len(place)
        gifts = [t for _, t in tournament().walk() if t.rule.symbol == symbol and t.depth <= room]
        if not gifts or rng.random() < _MUTATION:
            return program.replaced(place, _random_term(bench, symbol, room))
        return program.replaced(place, gifts[rng.integers(len(gifts))])

    children = bench.fit_programs(child() for _ in range(_samples(bench)))
    distinct: dict[_Derivation, Network] = {}
    for network in bench.ranked(state.queue + children):
        distinct.setdefault(network.strongest(bench.depth).derivation, network)
    state.queue = list(distinct.values())[: _samples(bench)]


def _samples(bench: Workbench) -> int:
    return min(_SAMPLES, bench.settings.baseline.programs)


def _expanded(holes: _Holes, rule: Rule) -> _Holes:
    room = holes[0][1] - 1
    return (*((symbol, room) for symbol in rule.arguments), *holes[1:])


def _random_term(bench: Workbench, symbol: str, depth: int) -> Term:
    """Draw each rule with a chance inversely proportional to its least cost."""
    rules = bench.grammar.options(symbol, depth)
    odds = np.array([1 / max(bench.grammar.least_cost(rule, depth), 1e-3) for rule in rules])
    rule = rules[bench.rng.choice(len(rules), p=odds / odds.sum())]
    return Term(rule, tuple(_random_term(bench, name, depth - 1) for name in rule.arguments))


def _rollout(bench: Workbench, holes: _Holes) -> _Derivation:
    return tuple(name for hole in holes for name in _random_term(bench, *hole).derivation)


def _penalties_by_prefix(bench: Workbench) -> dict[_Derivation, list[float]]:
    """Gather the search tree's statistics from the candidates, so that it needs no state."""
    penalties = defaultdict(list)
    for candidate in bench.state.candidates:
        for length in range(len(candidate.derivation) + 1):
            penalties[candidate.derivation[:length]].append(min(candidate.penalty, 1.0))
    return dict(penalties)


def a_star(bench: Workbench) -> None:
    """Expand the best partial program, until none can beat the best whole one."""
    state = bench.state
    network = state.queue.pop(0) if state.queue else _empty(bench)
    children = _expand(bench, network)
    _keep_promising(bench, bench.ranked(state.queue + children))


def iterative_deepening(bench: Workbench) -> None:
    """Go depth first within a bound on the penalty, and raise the bound when nothing is in it."""
    state = bench.state
    if state.queue:
        penalties = [bench.penalty(network) for network in state.queue]
        bound = state.counters.get("bound", 0.0)
        if min(penalties) > bound:
            bound = state.counters["bound"] = min(penalties) * _BOUND_GROWTH
        network = state.queue.pop(next(at for at, s in enumerate(penalties) if s <= bound))
    else:
        network = _empty(bench)
    children = _expand(bench, network)
    _keep_promising(bench, children + state.queue)


def _empty(bench: Workbench) -> Network:
    return Network.fresh(Graph(bench.grammar), bench.rng)


def _expand(bench: Workbench, network: Network) -> list[Network]:
    hole = network.graph.holes[0]
    rules = bench.grammar.options(hole.symbol, bench.depth - hole.level)
    children = bench.split(network, hole, [rule.name for rule in rules])
    if children and not bench.state.candidates:
        # A run that is stopped early still has a program to use.
        bench.fit_program(children[0].strongest(bench.depth))
    return children


def _keep_promising(bench: Workbench, networks: list[Network]) -> None:
    """Branch and bound: keep the partial programs whose estimate beats the best whole one."""
    chosen = bench.state.chosen
    limit = chosen.penalty if chosen else math.inf
    bench.state.queue = [n for n in networks if not n.graph.whole and bench.penalty(n) < limit]
    if not bench.state.queue:
        bench.finish("no partial program can do better")


BASELINES = {
    "enumeration": enumeration,
    "monte-carlo": monte_carlo,
    "mcts": mcts,
    "genetic": genetic,
    "astar-near": a_star,
    "ids-bb-near": iterative_deepening,
}
