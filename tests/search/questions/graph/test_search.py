from dataclasses import replace

import numpy as np
import pytest
from reference import graph_search as plain

from progsmith.search.questions.graph import tournament
from progsmith.search.questions.graph.graph import Graph
from progsmith.search.questions.graph.search import GraphSearch
from progsmith.search.questions.settings import GraphSettings


@pytest.fixture
def start(library, graders, toy_data):
    """Begin a search for a program that is known only by its answers."""

    def start(target, names=None, graph=None, **changes):
        program, inputs = library.parse(target), list(toy_data.inputs)[:40]
        answers = tuple(float(library.run(program, toy_data.inputs[name])) for name in inputs)
        grade = graders(tuple(inputs), answers)
        modules = [library.names.index(name) for name in names or library.names[1:]]
        settings = replace(GraphSettings(), **changes)
        search = GraphSearch(graph or Graph(), library, grade, settings, modules)
        search.seed(library.shortest, "shortest")
        return search

    return start


@pytest.mark.parametrize("tolerance", range(3))
def test_the_compiled_search_keeps_the_graph_and_expectations_of_the_plain_one(
    start, library, tolerance
):
    search = start("count(filter_color[red](scene))", tolerance=tolerance, max_size=7)
    rng, settings = np.random.default_rng(tolerance), GraphSettings(tolerance=tolerance, max_size=7)
    twin = plain.PlainSearch(library, lambda _: node.accuracy, settings)
    twin.graph.nodes[0] = replace(search.visited[0])
    for _ in range(80):
        promise = search.expectations().copy()
        node = search.step(rng)
        at = next(at for at, visited in search.visited.items() if visited is node)
        assert promise[at] >= promise.max() - 0.02
        twin.visit(at, (node.tried ^ twin.graph.nodes[at].tried).bit_length() - 1)
        np.testing.assert_allclose(search.expectations(), plain.expectations(twin.graph))
    assert search.graph() == twin.graph


def test_the_noisy_winner_follows_the_law_of_noise_on_every_value():
    values, draws = np.array([0.5, 0.49, -np.inf, 0.5, 0.485, 0.3, 0.495, 0.47]), 20_000
    tree = tournament.of(values)
    winners = [tournament.winner(tree, 0.02, seed * 7919**3) for seed in range(draws)]
    noisy = values + np.random.default_rng(0).uniform(0, 0.02, (draws, len(values)))
    ours, expected = (np.bincount(w, minlength=8) / draws for w in (winners, noisy.argmax(1)))
    np.testing.assert_allclose(ours, expected, atol=0.015)
    assert tournament.winner(tree, 0.0, 1) == 0


def test_each_kind_of_mutation_is_made(library):
    program = library.parse("count(union(filter_color[red](scene), scene))")
    modules = [library.names.index(name) for name in ("intersect", "unique")]
    made = {(how, library.format(p)) for how, p in plain.mutations(library, program, 1, modules)}
    union = "union(filter_color[red](scene), scene)"
    assert made == {
        ("insert", f"count(intersect({union}, _))"),
        ("insert", f"count(intersect(_, {union}))"),
        ("insert", f"count(unique({union}))"),
        ("swap", "count(intersect(filter_color[red](scene), scene))"),
        ("delete", "count(filter_color[red](scene))"),
        ("delete", "count(scene)"),
    }


@pytest.mark.parametrize(("tolerance", "is_found"), [(0, False), (1, True)])
def test_an_ill_typed_program_bridges_two_legal_ones(start, tolerance, is_found):
    target = "count(union(filter_color[red](scene), filter_shape[ball](scene)))"
    names = ["scene", "union", "filter_color[red]", "filter_shape[ball]"]
    search, rng = start(target, names, tolerance=tolerance, max_size=6), np.random.default_rng(0)
    while search.step(rng):
        pass
    nodes = search.graph().nodes
    assert any(node.accuracy == 1 for node in nodes) == is_found
    assert max(node.mismatches for node in nodes) == tolerance
    assert all(node.accuracy is None for node in nodes if node.mismatches)


def test_a_pruned_graph_keeps_its_visits_and_can_go_on(start):
    target, rng = "count(filter_color[red](filter_size[small](scene)))", np.random.default_rng(0)
    search = start(target)
    for _ in range(30):
        search.step(rng)
    graph = search.graph(frontier=5)
    assert sum(not node.visits for node in graph.nodes) == 5
    assert [n.program for n in graph.nodes if n.visits] == [
        n.program for n in search.graph().nodes if n.visits
    ]
    edges = {(a, b) for a, b, _ in graph.edges}
    assert all((node.parent, at) in edges for at, node in enumerate(graph.nodes) if at)

    again = start(target, graph=graph)
    np.testing.assert_allclose(again.expectations(), plain.expectations(graph))
    again.step(rng)
    assert sum(n.visits for n in again.graph().nodes) == 1 + sum(n.visits for n in graph.nodes)
