"""The phases of derivation-graph search, from the ready-made programs to the last fine-tuning."""

import math
from dataclasses import replace

from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.differentiable.graph import Graph
from progsmith.search.derivation.edits import cheaper
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.pruning import keep_top_programs, keep_top_rules
from progsmith.search.derivation.state import Phase
from progsmith.search.derivation.workbench import Workbench

_MIN_GAIN = 0.01
"""A graph trains until its quality gains less than this from one look to the next."""
_LAST_KEEP = 2
"""Rules kept on each edge by the last pruning."""
_LAST_DECAY = 0.1


def screen(bench: Workbench, next_phase: Phase) -> None:
    """Score the ready-made programs. Go on only if a perfect program of more rules would win."""
    grammar, state = bench.grammar, bench.state
    best = bench.ranked(bench.fit_programs(map(Term, grammar.ready_made.values())))[:1]
    branching = (rule for rule in grammar.options(grammar.start, bench.depth) if rule.arguments)
    cost = min((grammar.least_cost(rule, bench.depth) for rule in branching), default=math.inf)
    state.phase = next_phase
    if best and not bench.settings.graph.attempts:
        state.stop_reason, state.phase = "the graph's search is off", Phase.DONE
    elif best and bench.penalty(best[0]) <= bench.settings.program.cost_weight * cost:
        state.stop_reason, state.phase = "no other program could earn its size", Phase.DONE


def unfold(bench: Workbench) -> None:
    """Replace the stand-ins with the next levels of rules."""
    state, settings = bench.state, bench.settings.graph
    depth = bench.settings.graph_depth
    levels = settings.levels if settings.levels and bench.grammar.stand_ins else depth
    if state.queue:
        network = state.queue[0]
        state.queue[0] = network.moved_to(network.graph.unfolded(levels, depth), bench.rng)
    else:
        graph = Graph(bench.grammar, shared=settings.sharing).unfolded(levels, depth)
        branching = [rule.name for rule in graph.rules(graph.root) if rule.arguments]
        if bench.grammar.ready_made and branching:
            # A lone leaf trains fastest, and would take the weight, but is no better than those.
            graph = graph.keeping({graph.root: branching})
        state.queue = [Network.fresh(graph, bench.rng)]
    state.counters |= {"keep": bench.schedule.first_keep, "looks": 0}
    state.phase = Phase.TRAIN


def train(bench: Workbench) -> None:
    """Train the graph for some epochs, and move on once that has stopped paying."""
    state, settings = bench.state, bench.settings.graph
    before = state.queue[0]
    network = state.queue[0] = bench.fit(before, settings.epochs, settings.rate)
    if network.diverged:
        state.queue.pop(0)
        state.phase = Phase.SELECT
        return
    bench.report_weights(network, network.graph)
    state.counters["looks"] += 1
    stalled = network.quality - before.quality < _MIN_GAIN
    if stalled or state.counters["looks"] >= bench.schedule.looks:
        state.phase = Phase.SELECT if settings.first_compare else Phase.PRUNE
    if not state.candidates or state.phase != Phase.TRAIN:
        # A run that is stopped early still has a program to use.
        bench.fit_program(network.strongest(bench.depth))


def prune(bench: Workbench) -> None:
    """Keep the heaviest rules: one fewer each time, down to two."""
    state, settings = bench.state, bench.settings.graph
    network, keep = state.queue[0], int(state.counters["keep"])
    if settings.top_programs:
        graph = keep_top_programs(network, settings.top_programs)
    else:
        graph = keep_top_rules(network, keep)
    bench.report_weights(network, graph)
    state.queue[0] = network.moved_to(graph, bench.rng)
    state.counters |= {"keep": keep - 1, "looks": 0}
    if keep > _LAST_KEEP and not settings.top_programs:
        state.phase = Phase.TRAIN
    elif graph.holes:
        state.phase = Phase.UNFOLD
    else:
        state.queue[0] = bench.fit(state.queue[0], settings.epochs, settings.rate)
        state.phase = Phase.SELECT


def select(bench: Workbench) -> None:
    """Take A*'s best graph, and split its top-most, left-most undecided node."""
    state = bench.state
    state.queue = bench.ranked(state.queue)
    if not state.queue:
        return _end_attempt(bench, "every graph diverged")
    splits = state.counters.get("splits", 0)
    is_over_budget = splits >= bench.settings.select.max_splits
    if is_over_budget:
        del state.queue[1:]
    network = state.queue[0]
    graph = network.graph
    if graph.whole:
        limit = " within the search budget" if is_over_budget else ""
        return _end_attempt(bench, f"chose the best program found{limit}")
    if not graph.undecided:
        state.phase = Phase.UNFOLD
        return None
    edge = graph.undecided[0]
    state.queue[:1] = bench.split(network, edge, graph.kept[edge])
    state.counters["splits"] = splits + 1
    return None


def _end_attempt(bench: Workbench, reason: str) -> None:
    state = bench.state
    state.counters = {"attempts": state.counters.get("attempts", 0) + 1}
    if state.counters["attempts"] < bench.settings.graph.attempts:
        state.queue, state.phase = [], Phase.UNFOLD
    else:
        bench.finish(reason)


def simplify(bench: Workbench) -> None:
    """Make the best program cheaper by one change, in the best way.

    Repeated, this fills the table with smaller programs, and drops parts that earn nothing.
    """
    state = bench.state
    if not state.queue and state.chosen:
        # A better program of too many rules may have a part that is small enough.
        chosen = state.best[state.chosen.rules][1]
        best = min([chosen, *(network for _, network in state.best.values())], key=bench.loss)
        state.queue = [chosen] if best is chosen else [chosen, best]
    programs = cheaper(bench, state.queue[0].strongest(bench.depth)) if state.queue else ()
    unscored = (p for p in programs if p.rule.name not in bench.grammar.ready_made)
    fitted = bench.ranked(bench.fit_programs(unscored))
    state.queue[:1] = sorted(fitted, key=bench.loss)[:1]
    if not state.queue:
        state.phase = bench.after_simplify


def fine_tune(bench: Workbench) -> None:
    """Give each program in the table a last, longer training, with less decay.

    Under the full decay, a needless `multiply` is the cheapest way to sharpen a gate.
    """
    schedule = replace(bench.schedule, decay=bench.schedule.decay * _LAST_DECAY)
    bench = replace(bench, trainer=replace(bench.trainer, schedule=schedule))
    epochs = bench.schedule.final_epochs
    rows = [row for row in bench.state.table if epochs and not row.is_ready_made]
    networks = [bench.state.best[row.rules][1] for row in rows]
    bench.fit_programs((network.strongest(bench.depth) for network in networks), epochs)
    bench.state.phase = Phase.DONE
