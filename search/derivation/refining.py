"""Climb from the best program through its neighbours.

Where a grammar has many rules for a symbol, pruning drops some that a program needs. Whole
programs are cheap to fit, so trying those rules again costs less than a fresh graph.
"""

from collections.abc import Iterator

from progsmith.languages.differentiable.grammar import Rule, Term
from progsmith.search.derivation.climbing import climb, swapped
from progsmith.search.derivation.state import Phase
from progsmith.search.derivation.workbench import Workbench


def refine(bench: Workbench) -> None:
    """Fit some programs that are one change from the best, and not yet tried."""
    state, settings = bench.state, bench.settings.program
    state.counters["refinements"] = state.counters.get("refinements", 0) + 1
    if not settings.thorough:
        _sample_neighbours(bench)
    elif not climb(bench):
        state.phase = Phase.FINE_TUNE
    if state.counters["refinements"] >= settings.refinements:
        state.phase = Phase.FINE_TUNE


def _sample_neighbours(bench: Workbench) -> None:
    state, settings = bench.state, bench.settings.program
    if state.chosen:
        program = state.best[state.chosen.rules][1].strongest(bench.depth)
        tried = {candidate.derivation for candidate in state.candidates}
        share = max(settings.neighbours // 2, 1)
        for changed in (swapped(bench, program), _grown(bench, program)):
            fresh = [
                term
                for term in changed
                if term.derivation not in tried and len(term.derivation) <= settings.max_rules
            ]
            bench.fit_programs(fresh[at] for at in bench.rng.permutation(len(fresh))[:share])


def _grown(bench: Workbench, program: Term) -> Iterator[Term]:
    """Join a part of the program to a new part that is as small as can be."""
    for place, term in program.walk():
        symbol, room = term.rule.symbol, bench.depth - len(place) - 1
        for rule in bench.grammar.rules[symbol].values() if term.depth <= room else ():
            if rule.arguments == (symbol, symbol):
                for addition in _smallest(bench, symbol, room):
                    yield program.replaced(place, Term(rule, (term, addition)))


def _smallest(bench: Workbench, symbol: str, depth: int) -> Iterator[Term]:
    """Yield a chain of rules down to each leaf. The links above the leaf are drawn at random."""
    options = bench.grammar.options(symbol, depth)
    links: list[Rule] = [rule for rule in options if len(rule.arguments) == 1]
    if leaves := [rule for rule in options if not rule.arguments]:
        yield from map(Term, leaves)
    elif links:
        alike = [rule for rule in links if rule.arguments == links[0].arguments]
        for below in _smallest(bench, links[0].arguments[0], depth - 1):
            yield Term(alike[bench.rng.integers(len(alike))], (below,))
