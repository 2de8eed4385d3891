"""Refine thoroughly: try every program that is one change from the best, and then the next best.

A mix of rules is a poor guide where a part is useless until it is exactly right, as in a formula.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product

from progsmith.languages.differentiable.grammar import Term
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.workbench import Workbench

_RULE_WORTHS = (1.1, 1.35)
"""One more rule must shrink the error by this factor. Steps use each value in turn."""
_KIND_WORTH = 1.12
"""The same, for the next kind of change."""
_WIDTH = 3
"""Programs of each size from which to go on."""
_RESTARTS = 4
"""Most fits of a program that is a part of the chosen one."""
_MOST_FILLINGS = 24
"""Ways to fill one rule's arguments in a step. Where there are more, these are drawn at random."""

_Parts = Callable[[Workbench, str, int], list[Term]]
"""Lists new parts of a symbol, within a depth."""


def climb(bench: Workbench) -> bool:
    """Fit the most promising programs that are not yet tried, and say whether there were any."""
    state = bench.state
    state.queue = state.queue or _beam(bench, [state.best[size][1] for size in sorted(state.best)])
    programs = list(islice(_untried(bench), bench.settings.program.neighbours))
    if programs and state.chosen:
        programs += _shrunk_afresh(bench, state.best[state.chosen.rules][1].strongest(bench.depth))
    networks = bench.fit_programs(programs)
    state.dropped += [p.derivation for p, n in zip(programs, networks, strict=True) if n.diverged]
    state.queue = _beam(bench, state.queue + networks)
    return bool(programs)


def swapped(bench: Workbench, program: Term) -> Iterator[Term]:
    """Put another rule of the same type in a rule's place, or one of its own arguments."""
    for place, term in program.walk():
        for rule in bench.grammar.rules[term.rule.symbol].values():
            if rule.arguments == term.rule.arguments and rule is not term.rule:
                yield program.replaced(place, Term(rule, term.arguments))
        for argument in term.arguments:
            if argument.rule.symbol == term.rule.symbol:
                yield program.replaced(place, argument)


def _beam(bench: Workbench, networks: list[Network]) -> list[Network]:
    """Keep the best few of each size. Two of much the same error are taken to mean the same."""
    errors: dict[int, list[float]] = {}
    kept = []
    for network in bench.ranked(networks):
        rivals, error = errors.setdefault(network.graph.fewest_rules, []), _error(network)
        if len(rivals) < _WIDTH and not any(math.isclose(error, e, rel_tol=0.002) for e in rivals):
            rivals.append(error)
            kept.append(network)
    return kept


def _error(network: Network) -> float:
    return max(1 - network.quality, 1e-4)


def _shrunk_afresh(bench: Workbench, program: Term) -> Iterator[Term]:
    """A fit silences a useless part with extreme constants, which the rest cannot start from."""
    tries = Counter(found.derivation for found in bench.state.candidates)
    tries.update(bench.state.dropped)
    for place, term in program.walk():
        for argument in (a for a in term.arguments if a.rule.symbol == term.rule.symbol):
            derivation = program.replaced(place, argument).derivation
            if tries[derivation] < _RESTARTS:
                yield bench.grammar.term(derivation)


def _untried(bench: Workbench) -> Iterator[Term]:
    tried = {*(found.derivation for found in bench.state.candidates), *bench.state.dropped}
    for programs in _neighbourhoods(bench):
        for program in programs:
            derivation = program.derivation
            if derivation not in tried and len(derivation) <= bench.settings.program.max_rules:
                tried.add(derivation)
                yield program


def _neighbourhoods(bench: Workbench) -> Iterator[list[Term]]:
    """Yield the neighbours of the programs in the beam, by one kind of change at a time.

    Sizes compete by relative error, so that a large, rough fit does not crowd out a small one
    that is on the right path.
    """
    yield _smallest(bench, bench.grammar.start, bench.depth)
    kinds = [(_smallest, True), (_wrapped, True), (_smallest, False), (_wrapped, False)]
    worth = _RULE_WORTHS[bench.state.steps % len(_RULE_WORTHS)]

    def remoteness(network: Network, kind: int) -> float:
        return _error(network) * worth**network.graph.fewest_rules * _KIND_WORTH**kind

    pairs = product(bench.state.queue, range(len(kinds)))
    for network, kind in sorted(pairs, key=lambda pair: remoteness(*pair)):
        program = network.strongest(bench.depth)
        if kind == 0:
            yield list(swapped(bench, program))
        grown = list(_with_part(bench, program, *kinds[kind]))
        yield [grown[at] for at in bench.rng.permutation(len(grown))]


def _with_part(bench: Workbench, program: Term, parts: _Parts, first: bool) -> Iterator[Term]:
    """Put a new part in a subterm's place, or make the subterm an argument beside new parts.

    It is the `first` argument that has its type, or else each later one, which often adds nothing.
    """
    for place, term in program.walk():
        symbol, room = term.rule.symbol, bench.depth - len(place)
        yield from (program.replaced(place, part) for part in parts(bench, symbol, room))
        for rule in bench.grammar.options(symbol, room) if term.depth < room else ():
            positions = [at for at, argument in enumerate(rule.arguments) if argument == symbol]
            for at in positions[:1] if first else positions[1:]:
                choices = [parts(bench, argument, room - 1) for argument in rule.arguments]
                choices[at] = [term]
                for arguments in _fillings(bench, choices):
                    yield program.replaced(place, Term(rule, arguments))


def _smallest(bench: Workbench, symbol: str, depth: int) -> list[Term]:
    least = next((d for d in range(1, depth + 1) if bench.grammar.options(symbol, d)), 0)
    return [
        Term(rule, arguments)
        for rule in bench.grammar.options(symbol, least)
        for arguments in _fillings(bench, [_smallest(bench, a, least - 1) for a in rule.arguments])
    ]


def _wrapped(bench: Workbench, symbol: str, depth: int) -> list[Term]:
    """Return the smallest parts, each under a rule of one argument."""
    return [
        Term(rule, (part,))
        for rule in bench.grammar.options(symbol, depth)
        if len(rule.arguments) == 1
        for part in _smallest(bench, rule.arguments[0], depth - 1)
    ]


def _fillings(bench: Workbench, choices: Sequence[list[Term]]) -> Iterable[tuple[Term, ...]]:
    if math.prod(map(len, choices)) <= _MOST_FILLINGS:
        return product(*choices)
    draws = bench.rng.integers(list(map(len, choices)), size=(_MOST_FILLINGS, len(choices)))
    return [tuple(parts[at] for parts, at in zip(choices, row, strict=True)) for row in draws]
