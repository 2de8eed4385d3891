import numpy as np
import pytest

from progsmith.data.sequences.arrays import checked
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.graph import Graph
from progsmith.languages.sequences.rules import (
    RuleSettings,
    sequence_grammar,
    windows_of,
)
from progsmith.languages.sequences.runtime import OPERATORS
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.training.cross_validation import (
    CrossValidation,
    Ranking,
    Regression,
)
from progsmith.languages.sequences.training.examples import Split
from progsmith.languages.sequences.windows import FRAME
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
    """Make uneven data in odd units, and a random graph or program on it, from a seed.

    With no classes, the labels are numbers.
    """

    def make(seed, classes, per_frame, whole):
        rng = np.random.default_rng(seed)
        frames = rng.normal(rng.normal(0, 100, 8), 10 ** rng.uniform(-2, 3, 8), (15, 6, 8))
        labels = np.arange(90).reshape(6, 15).T if per_frame else np.arange(15)
        labels %= classes or 1
        if not classes:
            labels = rng.normal(50, 20, (15, 6) if per_frame else 15)
        groups = {"if": [0, 1, 2], "two words": [3], "rest": [4, 5, 6, 7]}
        data = checked(
            frames,
            labels,
            rng.integers(1, 7, 15),
            AWKWARD_NAMES,
            groups,
            units=UNITS,
            numeric=not classes,
        )
        schema = SeriesSchema.of(data)
        windows = windows_of(EVERY_RULE, schema)
        grammar = sequence_grammar(EVERY_RULE, schema, windows)
        rows, truths, windows = (
            np.arange(15),
            schema.truths(data),
            [*dict.fromkeys([FRAME, *windows])],
        )
        weights = rng.uniform(1, 2, truths.shape) * np.isfinite(truths)
        split = Split(schema, windows, data, truths, rows, rows, weights, 5, 0, None, seed % 2)
        parts = Copies(grammar, 1), [split]
        problem = CrossValidation(*parts, Ranking()) if classes else Regression(*parts)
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
