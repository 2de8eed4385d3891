"""Climb from the best program through its neighbours: the programs that are one change away.

Pruning drops some rules that a program needs, and whole programs are cheap to fit, so trying those
rules again costs less than a fresh graph. A step tries a sample of the neighbours. On a
`thorough` schedule it tries them all, and then those of the next best programs: a formula needs
that, since its parts are useless until they are exactly right.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice, product

from progsmith.languages.differentiable.grammar import Term
from progsmith.search.derivation import edits
from progsmith.search.derivation.gating import try_gates
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.state import Phase
from progsmith.search.derivation.workbench import Workbench

_SAMPLED, _NEAREST = 15, 40
"""Programs in a step: of each kind of change where they are sampled, and in all where not."""
_RULE_WORTHS = (1.1, 1.35)
"""One more rule must shrink the error by this factor. Steps use each value in turn."""
_KIND_WORTH = 1.12
"""The same, for the next kind of change."""
_WIDTH = 3
"""Programs of each size from which to go on."""
_RESTARTS = 4
"""Most fits of a program that is a part of the chosen one."""
_GROWTHS = list(product([True, False], [edits.smallest_parts, edits.wrapped_parts]))
"""The kinds of change, likeliest first: the last two arguments of `edits.with_part`."""


def refine(bench: Workbench) -> None:
    """Fit some programs that are one change from the best, and not yet tried."""
    state, settings = bench.state, bench.settings.program
    state.counters["refinements"] = state.counters.get("refinements", 0) + 1
    if bench.schedule.gates and state.counters["refinements"] == 1:
        try_gates(bench)
    elif not bench.schedule.thorough:
        _sample_neighbours(bench)
    elif not _try_nearest(bench):
        state.phase = Phase.FINE_TUNE
    if state.counters["refinements"] >= settings.refinements:
        state.phase = Phase.FINE_TUNE


def _sample_neighbours(bench: Workbench) -> None:
    if program := bench.chosen_program():
        tried = _tries(bench)
        for changed in (edits.swapped(bench, program), edits.joined(bench, program)):
            fresh = [term for term in changed if _is_worth_trying(bench, term, tried)]
            bench.fit_programs(_shuffled(bench, fresh)[:_SAMPLED])


def _try_nearest(bench: Workbench) -> bool:
    """Fit the most promising programs that are not yet tried, and say whether there were any."""
    state = bench.state
    state.queue = state.queue or _beam(bench, [state.best[size][1] for size in sorted(state.best)])
    programs = list(islice(_untried(bench), _NEAREST))
    if chosen := bench.chosen_program():
        # A fit silences a useless part with extreme constants, so its parts need a fresh start.
        tries = _tries(bench)
        smaller = (term.derivation for term in edits.replacing(chosen, edits.like_arguments))
        programs += [bench.grammar.term(names) for names in smaller if tries[names] < _RESTARTS]
    networks = bench.fit_programs(programs)
    state.dropped += [p.derivation for p, n in zip(programs, networks, strict=True) if n.diverged]
    state.queue = _beam(bench, state.queue + networks)
    return bool(programs)


def _untried(bench: Workbench) -> Iterator[Term]:
    tries = _tries(bench)
    for program in _nearest_first(bench):
        if _is_worth_trying(bench, program, tries):
            tries[program.derivation] += 1
            yield program


def _nearest_first(bench: Workbench) -> Iterator[Term]:
    """Yield the neighbours of the programs in the beam, by one kind of change at a time.

    Sizes compete by relative error, so that a large, rough fit does not crowd out a small one
    that is on the right path.
    """
    yield from edits.smallest_parts(bench, bench.grammar.start, bench.depth)
    worth = _RULE_WORTHS[bench.state.steps % len(_RULE_WORTHS)]

    def distance(network: Network, kind: int) -> float:
        return _error(network) * worth**network.graph.fewest_rules * _KIND_WORTH**kind

    pairs = product(bench.state.queue, range(len(_GROWTHS)))
    for network, kind in sorted(pairs, key=lambda pair: distance(*pair)):
        program = network.strongest(bench.depth)
        if kind == 0:
            yield from edits.swapped(bench, program)
        yield from _shuffled(bench, list(edits.with_part(bench, program, *_GROWTHS[kind])))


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


def _tries(bench: Workbench) -> Counter[tuple[str, ...]]:
    return Counter([*(found.derivation for found in bench.state.candidates), *bench.state.dropped])


def _is_worth_trying(bench: Workbench, program: Term, tries: Counter[tuple[str, ...]]) -> bool:
    return program.derivation not in tries and program.rules <= bench.settings.program.max_rules


def _shuffled(bench: Workbench, programs: list[Term]) -> list[Term]:
    return [programs[at] for at in bench.rng.permutation(len(programs))]
