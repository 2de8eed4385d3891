import numpy as np

from progsmith.languages.differentiable.grammar import DifferentiableGrammar, Rule
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.differentiable.layout import Layout


def arithmetic(calls):
    def leaf(_, x):
        calls.append(x)
        return x

    return DifferentiableGrammar(
        "n",
        [
            Rule("x", "n", (), leaf),
            Rule("add", "n", ("n", "n"), lambda _, x, a, b: a(x) + b(x)),
            Rule("times", "n", ("n", "n"), lambda _, x, a, b: a(x) * b(x), cost=3),
        ],
    )


def test_rules_share_children_by_position_but_each_has_its_own_weights():
    shared = Graph(arithmetic([])).unfolded(2, depth=3)
    apart = Graph(arithmetic([]), shared=False).unfolded(2, depth=3)
    assert shared.size == (3, 9, 15)
    assert apart.size == (5, 15, 15)


def test_the_last_level_holds_only_rules_that_end_there():
    graph = Graph(arithmetic([])).unfolded(5, depth=2)
    assert not graph.holes
    assert {names for edge, names in graph.kept.items() if edge.level == 1} == {("x",)}


def test_dropping_a_rule_drops_what_only_it_reached():
    graph = Graph(arithmetic([])).unfolded(3, depth=3)
    assert graph.keeping({graph.root: ["x"]}).size == (1, 1, 0)
    product = graph.keeping({graph.root: ["times"]})
    assert (product.decided_cost, product.fewest_rules) == (3, 3)


def test_a_graph_mixes_its_rules_and_evaluates_a_shared_node_once():
    calls = []
    layout = Layout(Graph(arithmetic(calls)).unfolded(2, depth=2))
    assert layout.evaluate(np.array([0.5, 0.25, 0.25]), 4.0) == 0.5 * 4 + 0.25 * 8 + 0.25 * 16
    assert len(calls) == 3
