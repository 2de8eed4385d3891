"""Find the best single `if`, such as `mean_last_5(if gap >= 0 then facing else speed)`.

A graph finds one only by chance, since neither the gate nor a branch is of much use alone. But
between two branches that can each say anything, the right gate stands out from any start.
"""

import math
from itertools import chain

from progsmith.languages.differentiable.grammar import Term
from progsmith.search.derivation.edits import cheaper, paired
from progsmith.search.derivation.workbench import Workbench

_BEHIND = 1.25
"""An `if` with this many times the best error is not worth narrowing."""


def try_gates(bench: Workbench) -> None:
    """Look for a gate among the leaves, and for one under a window. Then narrow the branches."""
    grammar = bench.grammar
    _narrow(bench, _gated(bench, grammar.start, bench.depth))
    windows = [
        rule
        for rule in grammar.options(grammar.start, min(bench.depth, 2))
        if len(rule.arguments) == 1 and rule.arguments != (grammar.start,)
    ]
    plain = _best(bench, [Term(rule, (_broadest(bench, *rule.arguments),)) for rule in windows])
    if plain:
        choices = _gated(bench, plain.rule.arguments[0], bench.depth - 1)
        if gated := _best(bench, [Term(plain.rule, (choice,)) for choice in choices]):
            _narrow(bench, [grammar.term([rule.name, *gated.derivation[1:]]) for rule in windows])


def _gated(bench: Workbench, symbol: str, depth: int) -> list[Term]:
    """Return a choice between two broad branches, with each leaf of one rule as the gate."""
    return [
        Term(choice, (Term(gate), *(_broadest(bench, branch) for branch in choice.arguments[1:])))
        for choice in bench.grammar.options(symbol, depth)
        if len(choice.arguments) == 3
        for gate in bench.grammar.options(choice.arguments[0], 1)
        if gate.parts == 1
    ]


def _broadest(bench: Workbench, symbol: str) -> Term:
    """Return the leaf with the most parameters."""
    leaves = bench.grammar.options(symbol, 1)
    return Term(max(leaves, key=lambda rule: rule.size))


def _narrow(bench: Workbench, programs: list[Term]) -> None:
    """Take the best of these, and then the best that is cheaper, for as long as that gains."""
    least = math.inf
    while program := _best(bench, programs):
        # A gate sharpens slowly, and its rivals from the graphs have trained for far longer.
        [network] = bench.fit_programs([program], bench.schedule.final_epochs)
        best = max((rival.quality for _, rival in bench.state.best.values()), default=0)
        if not bench.loss(network) < least or 1 - network.quality > _BEHIND * (1 - best):
            break
        least = bench.loss(network)
        # Each starts afresh, since one fold may have learned the mirror image of another's `if`.
        programs = [
            bench.grammar.term(smaller.derivation)
            for smaller in chain(cheaper(bench, program), paired(bench, program))
        ]


def _best(bench: Workbench, programs: list[Term]) -> Term | None:
    fitted = bench.ranked(bench.fit_programs(programs))
    return min(fitted, key=bench.loss).strongest(bench.depth) if fitted else None
