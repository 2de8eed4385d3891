"""Compare every strategy and ablation on one data set, at equal budgets of CPU time.

    python benchmarks/sequence_strategies.py ../shared/data/calms21

The folder holds train/, valid/ and test/. Test labels are used only to score finished models.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from reference.timed_search import run_until
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from progsmith.data.sequences.arrays import Sequences
from progsmith.data.sequences.folder import read_folder
from progsmith.jobs.series.sequences.learner import SequenceLearner

ENDLESS = {"baseline.programs": 10**9}
SEARCHES: dict[str, tuple[str, dict[str, Any]]] = {
    "derivation": ("derivation", {}),
    "lstm": ("lstm", {}),
    "paper": ("derivation", {"preset": "paper"}),
    "sums": ("derivation", {"graph.attempts": 0}),
    "no-terms": ("derivation", {"terms.most": 0}),
    "no-all-features": ("derivation", {"rules.all_features_cost": 0}),
    "no-sharing": ("derivation", {"graph.sharing": False}),
    "no-unfolding": ("derivation", {"graph.levels": 0}),
    "top-5-programs": ("derivation", {"graph.top_programs": 5}),
    "first-compare": ("derivation", {"graph.first_compare": True}),
    "enumeration": ("enumeration", ENDLESS),
    "monte-carlo": ("monte-carlo", ENDLESS),
    "mcts": ("mcts", ENDLESS),
    "genetic": ("genetic", ENDLESS),
    "astar-near": ("astar-near", ENDLESS),
    "ids-bb-near": ("ids-bb-near", ENDLESS),
}
TABULAR: dict[str, Callable[[int], Any]] = {
    "logistic": lambda seed: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
    "boosting": lambda seed: HistGradientBoostingClassifier(random_state=seed),
}
COLUMNS = {
    "Valid F1": ".3f",
    "Test F1": ".3f",
    "Test accuracy": ".3f",
    "Rules": ".1f",
    "Graph nodes": ".0f",
    "Graph rules": ".0f",
    "CPU seconds": ".1f",
}

Splits = tuple[Sequences, Sequences, Sequences]


def search(name: str, splits: Splits, seed: int, budget: float) -> list[float]:
    train, valid, test = splits
    strategy, changes = SEARCHES[name]
    start = time.process_time()
    learner = SequenceLearner.prepare(train, valid, changes, strategy, seed)
    state = run_until(learner.search(seed), lambda: time.process_time() - start > budget)
    seconds = time.process_time() - start
    classifier, chosen = learner.design.classifier(state), state.chosen
    assert chosen is not None
    scores = classifier.evaluate(test)
    sizes = [np.nan] * 3 if strategy == "lstm" else [chosen.rules, *state.largest[:2]]
    return [chosen.score, scores["f1"], scores["accuracy"], *sizes, seconds]


def tabular(name: str, splits: Splits, seed: int) -> list[float]:
    """Fit a model to all the frames side by side."""
    (x, y), (valid_x, valid_y), (test_x, test_y) = (
        (split.frames.reshape(len(split), -1), split.labels) for split in splits
    )
    start = time.process_time()
    model = TABULAR[name](seed).fit(x, y)
    seconds = time.process_time() - start
    average = "binary" if len(model.classes_) == 2 else "weighted"
    predicted = model.predict(test_x)
    return [
        f1_score(valid_y, model.predict(valid_x), average=average),
        f1_score(test_y, predicted, average=average),
        accuracy_score(test_y, predicted),
        *[np.nan] * 3,
        seconds,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--budget", type=float, default=12, help="CPU seconds for each search")
    parser.add_argument("--only", nargs="+", choices=[*SEARCHES, *TABULAR])
    options = parser.parse_args()
    torch.set_num_threads(1)
    threadpool_limits(1)
    train, valid, test = (
        read_folder(options.data / name, need_labels=True) for name in ("train", "valid", "test")
    )
    splits = train, valid, test
    for name in ("derivation", "lstm"):  # Compile and import before anything is timed.
        search(name, (valid, valid, valid), seed=0, budget=0)
    print(f"| Method | {' | '.join(COLUMNS)} |\n|---{'|---' * len(COLUMNS)}|")
    for name in options.only or [*SEARCHES, *([] if train.per_frame else TABULAR)]:
        runs = [
            search(name, splits, seed, options.budget)
            if name in SEARCHES
            else tabular(name, splits, seed)
            for seed in range(options.seeds)
        ]
        cells = [
            "" if np.isnan(column[0]) else f"{column.mean():{form}} ± {column.std():{form}}"
            for column, form in zip(np.transpose(runs), COLUMNS.values(), strict=True)
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
