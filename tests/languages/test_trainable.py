import numpy as np
from torch import nn

from progsmith.languages.custom.declaration import declare
from progsmith.languages.custom.trainable import untrained


class Roomy(nn.Linear):
    def __init__(self):
        super().__init__(2, 1)


class Cramped(Roomy):
    def forward(self, points):
        if len(points) > 16:
            raise RuntimeError("CUDA out of memory")
        return super().forward(points)


def test_a_users_network_takes_smaller_batches_when_memory_runs_out():
    points, rows = np.random.default_rng(0).normal(size=(50, 2)), np.arange(50)
    answers = ["yes" if x > 0 else "no" for x, _ in points]
    found = []
    for code in Roomy, Cramped:
        chooser = untrained(declare(code, "Scene", takes=[tuple], gives=bool))
        data = chooser.encode([(point,) for point in points])
        chooser = chooser.trained(data, answers, rows, 0, "cpu")
        found.append((chooser.weights["weight"], chooser.answers(data, rows, "cpu")))
    assert np.allclose(found[0][0], found[1][0], atol=1e-4)
    assert found[0][1] == found[1][1]
    assert np.mean(found[1][1] == (points[:, 0] > 0)) > 0.9
