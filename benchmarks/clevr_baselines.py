"""Compare the question search with its baselines, or with itself less one part.

    python benchmarks/clevr_baselines.py CLEVR baselines [--time SECONDS] [--plot FILE.svg]
    python benchmarks/clevr_baselines.py CLEVR ablations [--seeds 0 1] [--only NAME...]

Every run has one worker. Times are those of the rounds, and leave out the scoring between them.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import tables
from right_programs import Judge, shares

import progsmith

QUIET = {"validation.size": 1}  # Scoring is done here, outside the rounds.
SHORT = {"graph.max_size": 8, "reinforce": {"samples": 32, "entropy": 0.1, "standardise": True}}
BASELINES: dict[str, dict[str, Any]] = {
    "progsmith": {},
    "REINFORCE": {"strategy": "reinforce"},
    "REINFORCE, short": {"strategy": "reinforce", "settings": QUIET | SHORT},
    "enumeration": {"strategy": "enumeration"},
}
ADDITIONS = [
    "lexicon.enabled=false",
    "lexicon.name_matching=false",
    "lexicon.ban_idle=false",
    "fits.keep=1",
    "fits.surprise=0",
    "pools.review=0",
    "pools.short_first=false",
    "additions=false",
    "predictor.enabled=false",
    "graph.steps=0",
]
PUBLISHED_PARTS = [
    "predictor.enabled=false",
    "neighbour.enabled=false",
    "graph.tolerance=0",
    "graph.tolerance=1",
    "pools.law=false",
]
ABLATIONS = {
    "additions": ("train", 7, {}, ADDITIONS),
    "published": ("triplets", 4, {"preset": "paper", "graph.frontier": 10}, PUBLISHED_PARTS),
}
"""The data, the rounds, the settings to start from, and each change to them."""

_SPENT = "SELECT sum(evaluations) AS evaluations, sum(seconds) AS seconds FROM rounds"


class Point(NamedTuple):
    evaluations: float
    seconds: float
    answered: float
    right: float


def scored(clevr: Path, judge: Judge, store: str) -> Point:
    [spent] = progsmith.sql(_SPENT, store=store)
    found = shares(judge.verdicts(progsmith.load("scenes", store=store), clevr / "valid"))
    return Point(spent["evaluations"], spent["seconds"], found["answered"], found["right programs"])


def curve(clevr: Path, judge: Judge, seconds: float, options: dict[str, Any]) -> list[Point]:
    """Score the run each time that it has spent 2.5 times as much, until its seconds are spent."""
    points: list[Point] = []

    def look(_: object) -> None:
        spent = progsmith.sql(_SPENT, store=store)[0]["seconds"]
        if not points or spent >= min(2.5 * points[-1].seconds, seconds):
            points.append(scored(clevr, judge, store))
        if spent >= seconds:
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory() as store:
        given = {"valid": clevr / "valid", "workers": 1, "store": store, "settings": QUIET}
        try:
            progsmith.learn(clevr / "train", rounds=10**6, progress=look, **given | options)
        except KeyboardInterrupt:
            if not points or points[-1].seconds < seconds:
                raise
    return points


def baselines(clevr: Path, judge: Judge, seconds: float, picture: Path | None) -> None:
    curves = {name: curve(clevr, judge, seconds, options) for name, options in BASELINES.items()}
    tables.header("Strategy", "Programs evaluated", "Seconds", "Answered", "Right programs")
    for name, points in curves.items():
        for point in points:
            tables.row(name, f"{point.evaluations:,}", f"{point.seconds:.0f}", *point[2:])
    if picture:
        plot(curves, picture)


def plot(curves: dict[str, list[Point]], picture: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, field in zip(figure.subplots(1, 2, sharey=True), Point._fields, strict=False):
        for at, (name, points) in enumerate(curves.items()):
            along = [getattr(point, field) for point in points]
            axes.plot(along, [100 * p.right for p in points], f"C{at}o-", label=name, markersize=4)
            axes.plot(along, [100 * p.answered for p in points], f"C{at}:")
        label = "Programs evaluated" if field == "evaluations" else "Seconds on one core"
        axes.set(xscale="log", xlabel=label, ylim=(0, 101))
    figure.axes[0].set_ylabel("Right programs, % (dotted: answers)")
    figure.axes[1].legend(loc="upper left")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(picture, metadata={"Date": None})


def tried(judge: Judge, store: str) -> Point:
    """Like `scored`, but of the triplets that were searched: those Solved, and those right."""
    [spent] = progsmith.sql(_SPENT, store=store)
    rows = progsmith.sql("FROM questions WHERE tries > 0", store=store)
    solved = statistics.fmean(row["pool"] == "solved" for row in rows)
    right = statistics.fmean(bool(judge.is_right(row["question"], row["program"])) for row in rows)
    return Point(spent["evaluations"], spent["seconds"], solved, right)


def ablations(clevr: Path, seeds: list[int], only: list[str]) -> None:
    for group, (data, rounds, start, changes) in ABLATIONS.items():
        judged = "valid" if data == "train" else data
        judge = Judge(clevr / "gold" / f"{judged}.jsonl", clevr / "train")
        chosen = [c for c in ["none", *changes] if not only or {group, f"{group}:{c}"} & set(only)]
        first = "Answered" if judged == "valid" else "Solved"
        tables.header(f"Change ({group})", first, "Right programs", "Programs evaluated")
        for change in chosen:
            settings = QUIET | start | dict([change.split("=")] if change != "none" else [])
            points = []
            for seed in seeds:
                with tempfile.TemporaryDirectory() as store:
                    given = {"valid": clevr / "valid", "workers": 1, "store": store, "seed": seed}
                    progsmith.learn(clevr / data, rounds=rounds, settings=settings, **given)
                    is_valid = judged == "valid"
                    points.append(scored(clevr, judge, store) if is_valid else tried(judge, store))
            mean = Point(*map(statistics.fmean, zip(*points, strict=True)))
            name = change if change == "none" else f"`{change}`"
            tables.row(name, *mean[2:], f"{mean.evaluations:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clevr", type=Path)
    parser.add_argument("part", choices=["baselines", "ablations"])
    parser.add_argument("--time", type=float, default=150)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--only", nargs="+", default=[], help="such as additions:fits.keep=1")
    arguments = parser.parse_args()
    clevr = arguments.clevr
    if arguments.part == "baselines":
        judge = Judge(clevr / "gold" / "valid.jsonl", clevr / "train")
        baselines(clevr, judge, arguments.time, arguments.plot)
    else:
        ablations(clevr, arguments.seeds, arguments.only)


if __name__ == "__main__":
    main()
