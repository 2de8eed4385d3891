"""Count how often the default search, in the language of examples/formula.py, recovers a formula.

    python benchmarks/formula_recovery.py [--seeds N] [--strategy S] [--set KEY=VALUE]...

A formula is recovered if the chosen one has no more rules, and explains 99.9% of the variance of
noiseless rows from ranges half as wide again. Gradient boosting is scored on the same rows.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingRegressor

from progsmith.common.settings import parse_assignments
from progsmith.jobs.formulas.learner import FormulaLearner
from progsmith.languages import plugins
from progsmith.languages.formulas.evaluation import evaluate, r_squared
from progsmith.languages.formulas.text import parse

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "formula.py"
ROWS, NOISE, NAMES = 600, 0.02, "abcd"
# Each has its number of rules, and the top of each column's range. The first is the example's.
PLANTED = {
    "3 exp(-ab) sin(1.7a) - 0.8c": (
        lambda a, b, c, d: 3 * np.exp(-a * b) * np.sin(1.7 * a) - 0.8 * c,
        9,
        [5, 1, 2, 1],
    ),
    "1.5ab - 2 sin(2.2c)": (lambda a, b, c, d: 1.5 * a * b - 2 * np.sin(2.2 * c), 6, [2, 2, 3, 1]),
    "2a exp(-b²) + 0.7cd": (
        lambda a, b, c, d: 2 * a * np.exp(-b * b) + 0.7 * c * d,
        10,
        [2, 2, 2, 2],
    ),
}


def trial(name: str, seed: int, strategy: str, changes: dict[str, str]) -> list[float]:
    """Return whether it was recovered, its R², that of boosting, and the search's CPU seconds."""
    function, rules, tops = PLANTED[name]
    rng = np.random.default_rng(seed)
    inputs = rng.uniform(0, tops, (ROWS, 4))
    targets = function(*inputs.T) + rng.normal(0, NOISE, ROWS)
    with tempfile.TemporaryDirectory() as folder:
        path, header = Path(folder, "table.csv"), ",".join([*NAMES, "y"])
        np.savetxt(path, np.c_[inputs, targets], "%.4f", ",", header=header, comments="")
        learner = FormulaLearner.prepare(
            plugins.from_file(EXAMPLE).language, path, None, changes, strategy
        )
    started = time.process_time()
    chosen = learner.search(seed).run().row()
    seconds = time.process_time() - started
    wider = rng.uniform(0, 1.5 * np.array(tops), (2000, 4))
    columns, truth = dict(zip(NAMES, wider.T, strict=True)), function(*wider.T)
    found = evaluate(parse(chosen.program), learner.schema, learner.meanings, columns, len(truth))
    boosted = HistGradientBoostingRegressor(random_state=0).fit(inputs, targets).predict(wider)
    score = r_squared(found, truth)
    return [score >= 0.999 and chosen.rules <= rules, score, r_squared(boosted, truth), seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--strategy", default="derivation")
    parser.add_argument("--set", action="append", default=[])
    asked = parser.parse_args()
    torch.set_num_threads(1)
    print(
        "| Planted formula | Recovered | Fitted, at any size | Median R² | Boosting | CPU seconds |"
    )
    print("|---|---|---|---|---|---|")
    for name in PLANTED:
        changes = parse_assignments(asked.set)
        trials = np.array([trial(name, s, asked.strategy, changes) for s in range(asked.seeds)])
        counts = (
            f"{n:.0f} of {asked.seeds}" for n in (trials[:, 0].sum(), sum(trials[:, 1] >= 0.999))
        )
        _, score, boosted, seconds = np.median(trials, axis=0)
        cells = [name, *counts, f"{score:.4f}", f"{boosted:.3f}", f"{seconds:.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
