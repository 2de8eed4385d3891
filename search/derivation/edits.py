"""The programs that are one change from a given one."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, islice, product

from progsmith.languages.differentiable.grammar import Term
from progsmith.search.derivation.workbench import Workbench

_MOST_FILLINGS = 24
"""Ways to fill one rule's arguments in a step. Where there are more, these are drawn at random."""

Parts = Callable[[Workbench, str, int], list[Term]]
"""Lists new parts of a symbol, within a depth."""


def replacing(program: Term, replacements: Callable[[Term], Iterable[Term]]) -> Iterator[Term]:
    """Yield the program with each subterm, in turn, changed to each of its replacements."""
    for place, term in program.walk():
        yield from (program.replaced(place, other) for other in replacements(term))


def like_arguments(term: Term) -> list[Term]:
    """Return those that have the term's type, and so could stand in its place."""
    return [argument for argument in term.arguments if argument.rule.symbol == term.rule.symbol]


def swapped(bench: Workbench, program: Term) -> Iterator[Term]:
    """Put another rule of the same type in a rule's place, or one of its arguments."""
    return replacing(program, lambda term: _other_rules(bench, term) + like_arguments(term))


def cheaper(bench: Workbench, program: Term) -> Iterator[Term]:
    """Put one of its arguments in a rule's place, or a cheaper rule of the same type."""

    def replacements(term: Term) -> list[Term]:
        others = _other_rules(bench, term)
        return like_arguments(term) + [
            other for other in others if other.rule.cost < term.rule.cost
        ]

    return replacing(program, replacements)


def paired(bench: Workbench, program: Term) -> Iterator[Term]:
    """Put the sum of two small leaves in the place of one that counts as more."""
    for place, term in program.walk():
        options = bench.grammar.options(term.rule.symbol, bench.depth - len(place))
        small = [Term(rule) for rule in options if rule.parts == 1 and not rule.arguments]
        for rule in (rule for rule in options if rule.name == "add" and term.rule.parts > 3):
            pairs = islice(combinations(small, 2), _MOST_FILLINGS)
            yield from (program.replaced(place, Term(rule, pair)) for pair in pairs)


def joined(bench: Workbench, program: Term) -> Iterator[Term]:
    """Join a subterm, by a rule of two arguments, to a chain of rules down to each leaf."""
    for place, term in program.walk():
        symbol, room = term.rule.symbol, bench.depth - len(place) - 1
        for rule in bench.grammar.rules[symbol].values() if term.depth <= room else ():
            if rule.arguments == (symbol, symbol):
                for addition in _random_chains(bench, symbol, room):
                    yield program.replaced(place, Term(rule, (term, addition)))


def with_part(bench: Workbench, program: Term, first: bool, parts: Parts) -> Iterator[Term]:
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


def smallest_parts(bench: Workbench, symbol: str, depth: int) -> list[Term]:
    least = next((d for d in range(1, depth + 1) if bench.grammar.options(symbol, d)), 0)
    return [
        Term(rule, arguments)
        for rule in bench.grammar.options(symbol, least)
        for arguments in _fillings(
            bench, [smallest_parts(bench, a, least - 1) for a in rule.arguments]
        )
    ]


def wrapped_parts(bench: Workbench, symbol: str, depth: int) -> list[Term]:
    """Return the smallest parts, each under a rule of one argument."""
    return [
        Term(rule, (part,))
        for rule in bench.grammar.options(symbol, depth)
        if len(rule.arguments) == 1
        for part in smallest_parts(bench, rule.arguments[0], depth - 1)
    ]


def _fillings(bench: Workbench, choices: Sequence[list[Term]]) -> Iterable[tuple[Term, ...]]:
    if math.prod(map(len, choices)) <= _MOST_FILLINGS:
        return product(*choices)
    draws = bench.rng.integers(list(map(len, choices)), size=(_MOST_FILLINGS, len(choices)))
    return [tuple(parts[at] for parts, at in zip(choices, row, strict=True)) for row in draws]


def _other_rules(bench: Workbench, term: Term) -> list[Term]:
    grammar = bench.grammar
    is_ready_made = term.rule.name in grammar.ready_made
    return [
        Term(rule, term.arguments)
        for rule in (
            grammar.ready_made if is_ready_made else grammar.rules[term.rule.symbol]
        ).values()
        if rule.arguments == term.rule.arguments and rule is not term.rule
    ]


def _random_chains(bench: Workbench, symbol: str, depth: int) -> Iterator[Term]:
    """Yield one for each leaf. The rules above the leaf are drawn at random."""
    options = bench.grammar.options(symbol, depth)
    links = [rule for rule in options if len(rule.arguments) == 1]
    leaves = [rule for rule in options if not rule.arguments]
    yield from map(Term, leaves)
    # Beside ready-made programs, a symbol has both terms for leaves and windows for links.
    if bench.grammar.ready_made and leaves:
        links = [rule for rule in links if rule.arguments != (symbol,)]
    if links and (not leaves or bench.grammar.ready_made):
        alike = [rule for rule in links if rule.arguments == links[0].arguments]
        for below in _random_chains(bench, links[0].arguments[0], depth - 1):
            yield Term(alike[bench.rng.integers(len(alike))], (below,))
