"""Find the branches of a graph whose numbers have stopped being finite, and cut them."""

from collections.abc import Iterator

import numpy as np

from progsmith.languages.differentiable.graph import Edge, Graph
from progsmith.search.derivation.network import Network
from progsmith.search.derivation.trainer import Trainer


def cut_diverging(trainer: Trainer, network: Network, rng: np.random.Generator) -> Network | None:
    """Return a smaller network, or None if no rule can be spared.

    Each rule is tried in the simplest programs that hold it, from the top down. So a Multiply that
    blows up inside a Fold costs the graph that Multiply, and not the Fold.
    """
    graph = network.graph
    if not graph.undecided:
        return None
    by_size = {e: sorted(graph.rules(e), key=lambda r: len(r.arguments)) for e in graph.undecided}
    # Two ways to fill the other edges, since the simplest rule may be the one at fault.
    fillings = [{edge: [rules[at].name] for edge, rules in by_size.items()} for at in (0, 1)]

    def diverges(part: Graph) -> bool:
        return trainer.diverges(network.moved_to(part, rng))

    def faults(edge: Edge, path: dict[Edge, list[str]]) -> Iterator[tuple[Edge, str]]:
        for rule in graph.rules(edge):
            longer = path | {edge: [rule.name]}
            if all(diverges(graph.keeping(filling | longer)) for filling in fillings):
                yield edge, rule.name
            else:
                for child in graph.below(edge, rule):
                    yield from faults(child, longer)

    def without(cut: set[tuple[Edge, str]]) -> Graph:
        rest = {e: [name for name in graph.kept[e] if (e, name) not in cut] for e in graph.kept}
        return graph.keeping({edge: names for edge, names in rest.items() if names})

    def smaller_graphs() -> Iterator[Graph]:
        yield without(set(faults(graph.root, {})))
        # Some rules diverge only in a mix. Take the deepest whose removal is a cure.
        for edge in reversed(graph.undecided):
            rests = (without({(edge, name)}) for name in graph.kept[edge])
            yield from (rest for rest in rests if not diverges(rest))
        top = graph.undecided[0]
        weights = network.weights(top)
        yield without({(top, name) for name in weights if diverges(graph.keeping({top: [name]}))})
        yield without({(top, min(weights, key=weights.__getitem__))})

    return network.moved_to(next(g for g in smaller_graphs() if g.kept != graph.kept), rng)
