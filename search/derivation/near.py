"""NEAR: expand one rule at a time, and train stand-ins in the holes to estimate the cost to go."""

import math

from progsmith.languages.differentiable.graph import Graph
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.workbench import Workbench

_BOUND_GROWTH = 1.1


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
