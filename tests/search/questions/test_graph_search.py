from dataclasses import replace

import numpy as np
import pytest

from progsmith.languages.questions import Triplet
from progsmith.search.questions.graph import Graph
from progsmith.search.questions.graph_search import GraphSearch, GraphSettings
from progsmith.search.questions.mutations import mutations


@pytest.fixture
def start(library, graders, toy_data):
    """Begin a search for a program that is known only by its answers."""

    def start(target, names=None, graph=None, **changes):
        program, inputs = library.parse(target), list(toy_data.inputs)[:40]
        answers = tuple(float(library.run(program, toy_data.inputs[name])) for name in inputs)
        grade = graders(Triplet("", tuple(inputs), answers))
        modules = [library.names.index(name) for name in names or library.names[1:]]
        settings = replace(GraphSettings(), **changes)
        search = GraphSearch(graph or Graph(), library, grade, settings, modules, lambda _: 0)
        search.seed(library.shortest, "shortest")
        return search

    return start


def plain_expectations(search):
    """The published formula, by a rescan of the whole graph."""
    nodes = search.graph.nodes
    best = [search.score(node) for node in nodes]
    totals = np.zeros(len(nodes))
    for weight in (0.5, 0.25, 0.15, 0.1):
        totals += weight * np.array(best)
        wider = list(best)
        for a, b, _ in search.graph.edges:
            wider[a], wider[b] = max(wider[a], best[b]), max(wider[b], best[a])
        best = wider
    return totals + [0.05 / (n.visits + 1) if n.untried() else -np.inf for n in nodes]


@pytest.mark.parametrize("seed", range(3))
def test_incremental_expectations_equal_a_full_rescan(start, seed):
    search, rng = start("count(filter_color[red](scene))"), np.random.default_rng(seed)
    for _ in range(60):
        search.step(rng)
        np.testing.assert_allclose(search.expectations(), plain_expectations(search))


def test_each_kind_of_mutation_is_made(library):
    program = library.parse("count(union(filter_color[red](scene), scene))")
    modules = [library.names.index(name) for name in ("intersect", "unique")]
    made = {(how, library.format(p)) for how, p in mutations(library, program, 1, modules)}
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
    nodes = search.graph.nodes
    assert any(node.accuracy == 1 for node in nodes) == is_found
    assert max(node.mismatches for node in nodes) == tolerance
    assert all(node.accuracy is None for node in nodes if node.mismatches)


def test_a_pruned_graph_keeps_its_visits_and_can_go_on(start):
    target, rng = "count(filter_color[red](filter_size[small](scene)))", np.random.default_rng(0)
    search = start(target)
    for _ in range(30):
        search.step(rng)
    graph = search.graph.pruned(search.expectations().tolist(), frontier=5)
    assert sum(not node.visits for node in graph.nodes) == 5
    assert [n.program for n in graph.nodes if n.visits] == [
        n.program for n in search.graph.nodes if n.visits
    ]
    edges = {(a, b) for a, b, _ in graph.edges}
    assert all((node.parent, at) in edges for at, node in enumerate(graph.nodes) if at)

    again = start(target, graph=graph)
    again.step(rng)
    assert sum(n.visits for n in again.graph.nodes) == 1 + sum(n.visits for n in graph.nodes)
