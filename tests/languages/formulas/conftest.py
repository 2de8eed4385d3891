import numpy as np
import pytest


@pytest.fixture
def table(tmp_path):
    """A CSV file in which y is 2ab + 1."""
    a, b = np.random.default_rng(0).uniform(-2, 2, (2, 40)).round(3)
    path = tmp_path / "table.csv"
    np.savetxt(path, np.c_[a, b, 2 * a * b + 1], "%.6f", ",", header="a,b,y", comments="")
    return path
