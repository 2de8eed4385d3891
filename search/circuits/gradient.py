"""The gradient strategy: derivation-graph search for a circuit that fits some examples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from progsmith.common.settings import configure
from progsmith.languages.circuits.grammar import Derivation, Grammar
from progsmith.languages.circuits.problem import Goal, Problem
from progsmith.languages.circuits.relaxation import Relaxation
from progsmith.search.circuits.effort import Effort, SearchStopped
from progsmith.search.circuits.settings import GradientSettings
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.settings import SearchSettings
from progsmith.search.derivation.state import Candidate, Phase

_MAX_DEPTH = 64


def random_rows(inputs: int, count: int, rng: np.random.Generator) -> list[int]:
    if inputs < 20:
        rows: list[int] = rng.permutation(1 << inputs)[:count].tolist()
        return rows
    return [int.from_bytes(rng.bytes(inputs // 8 + 1)) % (1 << inputs) for _ in range(count)]


def fit(
    problem: Problem,
    goal: Goal,
    rows: Sequence[int],
    searches: int,
    settings: GradientSettings,
    rng: np.random.Generator,
    effort: Effort,
) -> Derivation:
    """Return the first circuit that fits every row, or else the one that fits most."""
    relaxation = Relaxation(problem.logic, problem.inputs, goal, rows)
    chosen = _search_settings(settings, _depth(goal.grammar, relaxation, settings))
    best: Candidate | None = None
    for _ in range(searches):
        search = Search(relaxation, chosen, seed=int(rng.integers(2**32)))
        state = search.step(search.start())
        # With equal weights, a gate's two arguments would get the same gradient, and stay equal.
        (network,) = state.queue
        noise = rng.normal(0, settings.noise, network.values.shape).astype(np.float32)
        state.queue = [replace(network, values=noise)]
        while state.phase != Phase.DONE and not (best and best.score == 1):
            state = search.step(state, lambda: effort.spend(0))
            best = max(filter(None, [best, state.chosen]), key=lambda each: each.score)
        if best and best.score == 1:
            break
    assert best is not None
    return relaxation.derivation(relaxation.grammar.term(best.derivation))


def _depth(grammar: Grammar, relaxation: Relaxation, settings: GradientSettings) -> int:
    """Return the grammar's own depth, or the greatest that keeps the graph within its limit."""

    @cache
    def nodes(symbol: str, depth: int) -> int:
        rules = relaxation.grammar.options(symbol, depth)
        children = {child for rule in rules for child in enumerate(rule.arguments)}
        return 1 + sum(nodes(child, depth - 1) for _, child in children)

    if grammar.start not in grammar.rules:
        raise SearchStopped("grammar")
    wanted = grammar.height or settings.depth + max(grammar.distance.values())
    for depth in range(min(wanted, _MAX_DEPTH), 0, -1):
        ends = relaxation.grammar.options(grammar.start, depth)
        if ends and nodes(grammar.start, depth) <= settings.max_nodes:
            return depth
    raise SearchStopped("nodes")


def _search_settings(settings: GradientSettings, depth: int) -> SearchSettings:
    changes = {
        "program": {"depth": depth, "max_rules": 10**9, "cost_weight": 0, "simplify": False},
        "program.epochs": 1,
        "program.final_epochs": 0,
        "program.rate": settings.rate,
        "graph": {"attempts": 1, "epochs": settings.epochs, "rate": settings.rate},
        "select": {"epochs": max(1, settings.epochs // 3), "max_splits": settings.splits},
        "train.anneal": False,
    }
    return configure(SearchSettings(), changes)
