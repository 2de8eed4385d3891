"""A complete search of any grammar: list terms by size, one for each behaviour on some examples.

If no term fits the examples, none fits at all. If the first that fits is right everywhere, it is
the smallest.
"""

import heapq
from collections import defaultdict
from itertools import count, product

from progsmith.languages.circuits.grammar import Derivation, Rule
from progsmith.languages.circuits.logic import apply, sample_columns
from progsmith.languages.circuits.problem import Goal, Problem
from progsmith.search.circuits.effort import Effort

_ENTRY_BYTES = 400


def smallest_on(problem: Problem, goal: Goal, rows: list[int], effort: Effort) -> Derivation | None:
    """Knuth's generalisation of Dijkstra's algorithm, over pairs of a symbol and a truth table."""
    logic, grammar, order = problem.logic, goal.grammar, count()
    columns, ones = sample_columns(rows, problem.inputs), (1 << len(rows)) - 1
    on, off = (logic.table(wire, columns, ones) for wire in (goal.on, goal.off))
    if on & off:
        return None
    settled: dict[str, dict[int, Derivation]] = defaultdict(dict)
    offered: dict[str, dict[int, int]] = defaultdict(dict)
    queue: list[tuple[int, int, int, Derivation]] = []
    readers: dict[str, list[tuple[Rule, int]]] = defaultdict(list)

    def offer(rule: Rule, table: int, parts: list[Derivation]) -> None:
        size = rule.size + sum([part.size for part in parts])
        if size < offered[rule.symbol].get(table, size + 1):
            effort.spend(4, _ENTRY_BYTES)
            offered[rule.symbol][table] = size
            heapq.heappush(queue, (size, next(order), table, Derivation(size, rule, tuple(parts))))

    for rule in grammar.used:
        if not rule.arguments:
            offer(rule, logic.table(rule.meaning, columns, ones), [])
        for at, argument in enumerate(rule.arguments[: 1 if rule.is_symmetric else None]):
            readers[argument].append((rule, at))
    while queue:
        _, _, table, derivation = heapq.heappop(queue)
        symbol = derivation.rule.symbol
        if symbol == grammar.start and table & (on | off) == on:
            return derivation
        if settled[symbol].setdefault(table, derivation) is not derivation:
            continue
        for rule, at in readers[symbol]:
            sides = [list(settled[argument].items()) for argument in rule.arguments]
            sides[at] = [(table, derivation)]
            for chosen in product(*sides):
                effort.spend(4 << len(chosen))
                tables = [table for table, _ in chosen]
                offer(rule, apply(rule.meaning, tables, ones), [part for _, part in chosen])
    return None
