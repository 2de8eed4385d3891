"""The gradient strategy: derivation-graph search for a circuit that fits some examples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from progsmith.common.seeds import stream
from progsmith.common.settings import configure
from progsmith.languages.circuits.grammar import Grammar
from progsmith.languages.circuits.problem import Goal, Problem
from progsmith.languages.circuits.relaxation import Relaxation
from progsmith.languages.circuits.syntax import Term
from progsmith.search.circuits.effort import Effort, SearchStopped
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.search import Search
from progsmith.search.derivation.settings import SearchSettings
from progsmith.search.derivation.state import Candidate, Phase

_MAX_DEPTH, _MAX_NODES = 64, 1024
_RECURSION = 4
"""Levels of a recursive grammar to unfold."""
_MAX_SEARCHES = 8
"""In one try. The first try has one, and each doubles it."""
_SCHEDULE = Schedule(split_epochs=3, simplify=False, final_epochs=0, anneal=False)


def random_rows(inputs: int, count: int, seed: int) -> list[int]:
    rng = stream(seed, "circuit examples")
    if inputs < 20:
        return list(rng.permutation(1 << inputs)[:count].tolist())
    return [int.from_bytes(rng.bytes(inputs // 8 + 1)) % (1 << inputs) for _ in range(count)]


def propose(problem: Problem, rows: Sequence[int], seed: int, tries: int, effort: Effort) -> Term:
    """Return, for each goal, the first term that fits every row, or else the one that fits most."""
    rng = stream(seed, "circuit", tries)

    def fit(goal: Goal) -> Term:
        constrained = problem.rows_where(problem.logic.either(goal.on, goal.off), rows)
        relaxation = Relaxation(problem, goal, constrained or rows[:1])
        settings = _search_settings(_depth(goal.grammar, relaxation))
        best: Candidate | None = None
        for _ in range(min(1 << tries, _MAX_SEARCHES)):
            search = Search(relaxation, settings, seed=int(rng.integers(2**32)), schedule=_SCHEDULE)
            state = search.step(search.start())
            # With equal weights, a gate's arguments would get the same gradient, and stay equal.
            (network,) = state.queue
            noise = rng.normal(size=network.values.shape).astype(np.float32)
            state.queue = [replace(network, values=noise)]
            while state.phase != Phase.DONE and not (best and best.score == 1):
                state = search.step(state, lambda: effort.spend(0))
                best = max(filter(None, [best, state.chosen]), key=lambda each: each.score)
            if best and best.score == 1:
                break
        assert best is not None
        return relaxation.derivation(relaxation.grammar.term(best.derivation)).term()

    return problem.assemble(map(fit, problem.goals))


def _depth(grammar: Grammar, relaxation: Relaxation) -> int:
    """Return the grammar's whole depth, or the greatest that keeps the graph within its limit."""

    @cache
    def nodes(symbol: str, depth: int) -> int:
        rules = relaxation.grammar.options(symbol, depth)
        children = {child for rule in rules for child in enumerate(rule.arguments)}
        return 1 + sum(nodes(child, depth - 1) for _, child in children)

    if grammar.start not in grammar.rules:
        raise SearchStopped("grammar")
    wanted = grammar.height or _RECURSION + max(grammar.distance.values())
    for depth in range(min(wanted, _MAX_DEPTH), 0, -1):
        ends = relaxation.grammar.options(grammar.start, depth)
        if ends and nodes(grammar.start, depth) <= _MAX_NODES:
            return depth
    raise SearchStopped("nodes")


def _search_settings(depth: int) -> SearchSettings:
    changes = {
        "program": {"depth": depth, "max_rules": 10**9, "cost_weight": 0, "epochs": 1, "rate": 0.3},
        "graph": {"attempts": 1, "epochs": 10, "rate": 0.3},
        "select.max_splits": 10,
    }
    return configure(SearchSettings(), changes)
