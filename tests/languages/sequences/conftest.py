import numpy as np
import pytest

from progsmith.data.sequences.arrays import checked
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.sequences.expression import Notation
from progsmith.languages.sequences.rules import (
    RuleSettings,
    sequence_grammar,
    windows_of,
)
from progsmith.languages.sequences.runtime import OPERATORS
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.training.cross_validation import CrossValidation, Ranking
from progsmith.languages.sequences.training.examples import SequenceExamples, class_weights
from progsmith.search.derivation.network import Network

AWKWARD_NAMES = ["N", "class", "temp_%", "nose speed", "x_1", "x_11", "acc", 'a"\\\n{b}é']
UNITS = ["cm", "", "%", "m/s", "if", "°C", ")", "where"]
EVERY_RULE = RuleSettings(
    windows="mean_last_1 mean_last_3 mean_around_4 mean_middle_3 min_around_3 max_last_2 "
    "max_middle_20 slope_around_3 slope_all mean_all",
    operators=" ".join(OPERATORS),
    sequence_operators=" ".join(OPERATORS),
    stand_in_units=3,
)


@pytest.fixture(scope="session")
def random_case():
    """Make uneven data in odd units, and a random graph or program on it, from a seed."""

    def make(seed, classes, per_frame, whole):
        rng = np.random.default_rng(seed)
        frames = rng.normal(rng.normal(0, 100, 8), 10 ** rng.uniform(-2, 3, 8), (15, 6, 8))
        labels = np.resize(np.arange(classes), (6, 15)).T if per_frame else np.arange(15) % classes
        groups = {"if": [0, 1, 2], "two words": [3], "rest": [4, 5, 6, 7]}
        data = checked(frames, labels, rng.integers(1, 7, 15), AWKWARD_NAMES, groups, units=UNITS)
        schema = SeriesSchema.of(data)
        windows = windows_of(EVERY_RULE, schema)
        grammar = sequence_grammar(EVERY_RULE, schema, windows)
        notation, weights = Notation(schema, seed % 2), class_weights("", schema, data)
        examples = SequenceExamples(notation, windows, data, data, weights, batch_count=5, seed=0)
        problem = CrossValidation(Copies(grammar, 1), [examples], Ranking(), most_rules=12)
        graph = Graph(grammar)
        for _ in range(5 if whole else rng.integers(1, 5)):
            holes, graph = graph.holes, graph.unfolded(1, 5 if whole else 4)
            kept = {}
            for hole in holes:
                names = rng.permutation(graph.kept[hole]).tolist()
                if "fold" in names and rng.random() < 0.3:
                    names = ["fold", *(name for name in names if name != "fold")]
                kept[hole] = names[: 1 if whole else 2]
            graph = graph.keeping(kept)
        network = Network.fresh(graph, rng)
        network.values[:] += rng.normal(0, 0.1, len(network.values))
        return problem, network

    return make
