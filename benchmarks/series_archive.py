"""Compare progsmith with aeon's classifiers on problems of the UCR and UEA archives.

    python benchmarks/series_archive.py ARCHIVE [--seeds 3] [--no-peers] [--set KEY=VALUE]

ARCHIVE has a folder for each problem. Each method has one thread, and is warm when it is timed.
RDST is slow, so it has only the first seed.
With --tune, the test files are not opened: the training series are cross-validated in their place.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tables
from sklearn.metrics import f1_score
from threadpoolctl import threadpool_limits

from progsmith import SequenceClassifier
from progsmith.common.settings import parse_assignments
from progsmith.data.sequences.arrays import Sequences
from progsmith.data.sequences.folder import read_folder

Split = tuple[Sequences, Sequences]
Figures = dict[str, float]
SMALL = 4
COLUMNS = {
    "progsmith": ".3f",
    "Sums alone": ".3f",
    "Terms": ".1f",
    f"Of {SMALL} terms": ".3f",
    "Validation F1": ".3f",
    "Test F1": ".3f",
    "MiniRocket": ".3f",
    "RDST": ".3f",
}


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def ours(train: Sequences, test: Sequences, seed: int, settings: dict[str, str]) -> Figures:
    model = SequenceClassifier(settings=settings, random_state=seed)
    _, fitting = timed(lambda: model.fit(train.frames, train.labels, train.lengths))
    labels, predicting = timed(lambda: model.predict(test.frames, test.lengths))
    sums = SequenceClassifier(settings=settings | {"graph.attempts": 0}, random_state=seed)
    sums.fit(train.frames, train.labels, train.lengths)
    (chosen,) = (row for row in model.table_ if row["chosen"])
    small = [row for row in model.table_ if row["terms"] <= SMALL]
    best_small = max(reversed(small), key=lambda row: row["score"])["rules"]
    average = (
        {"pos_label": model.classes_[1]} if len(model.classes_) == 2 else {"average": "weighted"}
    )
    return {
        "progsmith": np.mean(labels == test.labels),
        "Sums alone": sums.score(test.frames, test.labels, lengths=test.lengths),
        "Terms": chosen["terms"],
        f"Of {SMALL} terms": np.mean(
            model.predict(test.frames, test.lengths, best_small) == test.labels
        ),
        "Validation F1": chosen["score"],
        "Test F1": f1_score(test.labels, labels, **average),
        "progsmith fit": fitting,
        "progsmith predict": predicting,
    }


def peers(train: Sequences, test: Sequences, seed: int) -> Figures:
    from aeon.classification.convolution_based import MiniRocketClassifier
    from aeon.classification.shapelet_based import RDSTClassifier

    def padded(data: Sequences) -> np.ndarray:
        """MiniRocket needs one length, so zeros are added, as aeon's own padder does."""
        extra = max(train.frames.shape[1], test.frames.shape[1]) - data.frames.shape[1]
        frames = np.pad(data.frames * data.real[..., None], ((0, 0), (0, extra), (0, 0)))
        return np.ascontiguousarray(frames.transpose(0, 2, 1), float)

    figures, x, test_x = {}, padded(train), padded(test)
    kinds = {"MiniRocket": MiniRocketClassifier} | ({} if seed else {"RDST": RDSTClassifier})
    for name, kind in kinds.items():
        model = kind(random_state=seed)
        _, figures[f"{name} fit"] = timed(lambda model=model: model.fit(x, train.labels))
        labels, figures[f"{name} predict"] = timed(lambda model=model: model.predict(test_x))
        figures[name] = np.mean(labels == test.labels)
    return figures


def splits(folder: Path, seed: int, tune: bool) -> Iterator[Split]:
    train = read_folder(folder, need_labels=True)
    if not tune:
        yield train, read_folder(folder, need_labels=True, split="TEST")
    for rows in train.folds(0.25, 4 * tune, np.random.default_rng(seed)):
        yield train.take(np.setdiff1d(np.arange(len(train)), rows)), train.take(rows)


def mean(runs: list[Figures]) -> Figures:
    return {name: float(np.mean([run[name] for run in runs if name in run])) for name in runs[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--tune", action="store_true")
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    settings = parse_assignments(options.set)

    def compare(split: Split, seed: int) -> Figures:
        with threadpool_limits(1):
            return ours(*split, seed, settings) | ({} if options.no_peers else peers(*split, seed))

    def show(name: str, figures: Figures) -> None:
        tables.row(name, *(format(figures[c], form) for c, form in COLUMNS.items() if c in figures))

    folders = sorted(path for path in options.archive.iterdir() if path.is_dir())
    for folder in folders[:2]:  # Peers compile apart for one channel and for several.
        warm = compare(next(splits(folder, 0, tune=True)), 0)
    tables.header("Problem", *(name for name in COLUMNS if name in warm))
    runs = defaultdict(list)
    for folder in folders:
        for seed in range(options.seeds):
            runs[folder] += [compare(split, seed) for split in splits(folder, seed, options.tune)]
        show(folder.name, mean(runs[folder]))
    overall = mean([*map(mean, runs.values())])
    show("Mean", overall)
    gap = np.mean(
        [abs(run["Validation F1"] - run["Test F1"]) for some in runs.values() for run in some]
    )
    print(f"\nValidation and test F1 differ by {gap:.3f} in the average run.")
    tables.header("CPU seconds for all the problems", "Fit", "Predict")
    for name in (name for name in COLUMNS if f"{name} fit" in overall):
        tables.row(
            name, *(f"{len(runs) * overall[f'{name} {part}']:.1f}" for part in ("fit", "predict"))
        )


if __name__ == "__main__":
    main()
