import json
import math
from itertools import groupby, product

import numpy as np
import pytest
import torch
from reference.tensor_problem import TensorProblem
from reference.timed_search import run_until

from progsmith.common.errors import InputError
from progsmith.common.settings import configure
from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule
from progsmith.languages.differentiable.graph import Graph
from progsmith.search.derivation.baselines import programs_by_cost
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.pruning import keep_top_programs, keep_top_rules
from progsmith.search.derivation.search import STRATEGIES, Search
from progsmith.search.derivation.settings import SearchSettings
from progsmith.search.derivation.state import DerivationState, Phase
from progsmith.search.derivation.trainer import Trainer
from progsmith.search.derivation.workbench import Workbench

ABLATIONS = [
    {"graph.sharing": False},
    {"graph.levels": 0},
    {"graph.top_programs": 5},
    {"graph.first_compare": True},
]


def states(search):
    state = search.start()
    while state.phase != Phase.DONE:
        yield state
        state = search.step(state)


def test_it_recovers_a_formula_in_another_grammar(formula_search):
    chosen = formula_search(changes={"graph.attempts": 2}).run().chosen
    assert chosen.score > 0.99
    assert sorted(chosen.derivation) == ["add", "times", "x", "x", "y"]


def test_refining_grows_a_formula_that_the_search_stopped_short_of(formula_search):
    short = {"baseline.programs": 2}
    assert formula_search("enumeration", short).run().chosen.score < 0.5
    refined = formula_search("enumeration", short | {"program.refinements": 3}).run().chosen
    assert refined.score > 0.8 and {"times", "x", "y"} <= set(refined.derivation)


def test_a_better_program_of_too_many_rules_is_cut_down_to_fit(formula_search):
    search = formula_search(changes={"program.max_rules": 3})
    trainer = Trainer(search.problem, search.schedule, lambda: None, None)
    state = DerivationState(Phase.SIMPLIFY)
    bench = Workbench(trainer, search.settings, state, np.random.default_rng(0))
    bench.fit_programs(map(bench.grammar.term, [["x"], ["add", "times", "x", "y", "x"]]), 20)
    assert state.chosen.derivation == ("x",)
    while state.phase != Phase.DONE:
        state = search.step(state)
    assert state.chosen.derivation == ("times", "x", "y")


def test_the_phases_come_in_the_papers_order(formula_search):
    phases = [phase for phase, _ in groupby(state.phase for state in states(formula_search()))]
    stages = ["unfold", *["train", "prune"] * 3]
    assert phases == [*stages, *stages, "select", "simplify", "fine-tune"]


@pytest.mark.parametrize(
    ("strategy", "changes"),
    [(name, {}) for name in STRATEGIES] + [("derivation", changes) for changes in ABLATIONS],
)
def test_a_search_restored_before_every_step_equals_an_unbroken_one(
    formula_search, strategy, changes
):
    search = formula_search(strategy, changes)
    state = search.start()
    while state.phase != Phase.DONE:
        record, arrays = state.encode()
        record = json.loads(json.dumps(record, allow_nan=False))
        state = search.step(DerivationState.decode(search.problem.grammar, record, arrays))
    assert state.candidates == search.run().candidates
    assert state.stop_reason
    assert state.chosen in state.table


def test_a_step_can_be_retried_because_it_leaves_its_state_alone(formula_search):
    search = formula_search()
    for state in states(search):
        assert search.step(state).encode()[0] == search.step(state).encode()[0]


def test_a_search_that_is_out_of_time_at_once_still_has_a_program(formula_search):
    for strategy in STRATEGIES:
        state = run_until(formula_search(strategy), out_of_time=lambda: True)
        assert state.stop_reason == "time limit"
        assert math.isfinite(state.chosen.score)


def test_the_chosen_program_keeps_to_the_limit_on_rules(formula_search):
    assert formula_search(changes={"program.max_rules": 3}).run().chosen.rules == 3


def test_a_diverging_rule_is_cut_and_the_search_goes_on(formula_search):
    explode = Rule("explode", "n", ("n",), lambda _, x, a: torch.exp(1e6 * (1 + a(x) ** 2)))
    state = formula_search(extra_rules=[explode], changes={"graph.levels": 1}).run()
    assert state.cuts > 0
    assert "explode" not in state.chosen.derivation
    assert state.chosen.score > 0.7


def test_a_search_in_which_everything_diverges_ends_and_says_so():
    grammar = DifferentiableGrammar("n", [Rule(name, "n", (), lambda _, x: x / 0) for name in "ab"])
    batch = torch.ones(3), torch.ones(3)
    problem = TensorProblem(grammar, [batch], batch, torch.nn.functional.mse_loss, lambda *_: 1.0)
    state = Search(problem, SearchSettings()).run()
    assert (state.chosen, state.stop_reason) == (None, "every graph diverged")


def test_a_grammar_without_parameters_or_stand_ins_finds_a_circuit():
    rules = [Rule(f"v{i}", "bit", (), lambda _, x, i=i: x[:, i]) for i in range(3)]
    gates = {"and": torch.minimum, "or": torch.maximum, "xor": lambda a, b: a + b - 2 * a * b}
    rules += [
        Rule(name, "bit", ("bit", "bit"), lambda _, x, a, b, gate=gate: gate(a(x), b(x)))
        for name, gate in gates.items()
    ]
    inputs = torch.tensor(list(product([0.0, 1.0], repeat=3)))
    batch = inputs, (inputs[:, 0] != inputs[:, 2]).float()
    error = torch.nn.functional.mse_loss
    problem = TensorProblem(
        DifferentiableGrammar("bit", rules), [batch], batch, error, lambda *p: 1 - float(error(*p))
    )
    settings = configure(SearchSettings(), {"program.depth": 2, "graph.attempts": 1})
    assert Search(problem, settings).run().chosen.program in ("xor(v0, v2)", "xor(v2, v0)")


def test_enumeration_gives_every_program_once_and_cheapest_first(formula_search):
    programs = [term.derivation for term in programs_by_cost(formula_search().problem.grammar, 3)]
    assert len(set(programs)) == len(programs) == 2 + 2 * (2 + 2 * 2**2) ** 2
    assert programs == sorted(programs, key=len)


def test_pruning_keeps_the_heaviest_rules_or_the_heaviest_programs(formula_search):
    graph = Graph(formula_search().problem.grammar).unfolded(2, 2)
    network = Network.fresh(graph, np.random.default_rng(0))
    network.values[network.layout.weights[graph.root]] = [0.0, 1.0, 2.0, -1.0]
    assert keep_top_rules(network, 2).kept[graph.root] == ("y", "add")
    # Add's weight is shared among four programs, so each is lighter than y.
    assert keep_top_programs(network, 1).kept == {graph.root: ("y",)}


def test_a_misspelt_strategy_gets_the_nearest_name(formula_search):
    with pytest.raises(InputError, match="Did you mean 'genetic'"):
        formula_search("genetik")
