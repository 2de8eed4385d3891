"""Check that this install learns what another one does, and compare their times.

    python benchmarks/against_release.py FOLDER [CASE...] [--release PYTHON]

Each install learns each case from scratch, and resumes the store that the release had half way.
FOLDER keeps the data and the release's results, so --release is needed only for the cases that it
lacks. A CASE is a name, or the start of some. The exit status is 1 if anything differs.

Times include compiling, so use installs that have learned before. Both need the same machine and
the same versions of their libraries, or rounding alone will make them differ.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

import progsmith
from progsmith.common.settings import flatten
from progsmith.search.questions.settings import QuestionSettings

# Both installs can run the language files of the oldest fixture that has any.
LANGUAGE_FILES = Path(__file__).resolve().parents[1] / "tests" / "released" / "f624811.zip"
FIELDS = "prediction", "program", "confidence"
HISTORY = {
    "searches": "round, question, steps, stop_reason, origin, pool, program, accuracy, evaluations",
    "candidates": "round, behaviour, problem, program, rules, score, chosen",
    "tries": "round, problem, method, verdict, program",
}

Rows = list[dict[str, Any]]


@dataclass(frozen=True)
class Case:
    language: str
    size: int
    rounds: int
    settings: dict[str, Any] = field(default_factory=dict)
    strategy: str | None = None
    chart_questions: str = ""
    """Keep only the questions about charts that hold this text."""


QUESTIONS = {"pools.batch": 48, "predictor.width": 32, "predictor.steps": 30, "validation.size": 30}
NO_NEIGHBOUR = QUESTIONS | {"neighbour.enabled": False}
PAPER = QUESTIONS | {"preset": "paper", "pools.batch": 24, "graph.steps": 200}
CHARTS = NO_NEIGHBOUR | {"pools.batch": 3, "graph.steps": 10}
COMPACT = NO_NEIGHBOUR | {
    "preset": "compact",
    "language.annotations": True,
    "pools.batch": 1,
    "enumeration.part": 2,
    "discriminator.trial_epochs": 2,
    "discriminator.epochs": 4,
}
ENCODER = {"predictor.encoder": "sentence-transformers/all-MiniLM-L6-v2"}
GRAPH = {"graph.attempts": 1, "graph.epochs": 3, "graph.max_looks": 1, "select.max_splits": 6}
TO_THE_END = 1000
NEWER = {"reading": 1, "fits.recall": False, "validation.calibrate": False}

CASES = {
    "scenes": Case("scenes", 400, 4, QUESTIONS),
    "scenes-paper": Case("scenes", 200, 4, PAPER),
    "scenes-reinforce": Case("scenes", 200, 2, NO_NEIGHBOUR, "reinforce"),
    "scenes-enumeration": Case("scenes", 40, 2, NO_NEIGHBOUR | {"pools.batch": 8}, "enumeration"),
    "charts": Case("charts", 250, 4, CHARTS),
    "charts-compact": Case("charts", 1200, 2, COMPACT, chart_questions=" less than "),
    "arithmetic": Case("arithmetic", 80, 2, NO_NEIGHBOUR | ENCODER),
    "table": Case("table.py", 150, 4, NO_NEIGHBOUR),
    "torch-modules": Case("points.py", 60, 4, NO_NEIGHBOUR | {"validation.holdout": 0}),
    "sequences": Case("sequences", 400, TO_THE_END, GRAPH | {"graph.attempts": 2}),
    "sequences-paper": Case("sequences", 200, TO_THE_END, GRAPH | {"preset": "paper"}),
    "sequences-genetic": Case("sequences", 200, TO_THE_END, {"baseline.programs": 60}, "genetic"),
    "poses": Case("poses", 4000, TO_THE_END, GRAPH | {"data.frames": 1500, "program.depth": 3}),
    "formulas": Case("formula.py", 200, TO_THE_END, {"graph.depth": 3, "program.refinements": 6}),
    "circuits": Case("circuits", 8, TO_THE_END, {"batch": 2}),
    "circuits-gradient": Case("circuits", 2, 2, {"gradient.max_nodes": 256}, "gradient"),
}


def language_of(case: Case, folder: Path) -> Path | str:
    return folder / case.language if case.language.endswith(".py") else case.language


def as_released(case: Case) -> dict[str, Any]:
    """Turn off what is newer than the release, in an install that has it."""
    known = flatten(QuestionSettings()) if "pools.batch" in case.settings else {}
    return {name: value for name, value in NEWER.items() if name in known} | case.settings


def generate(case: Case, folder: Path) -> None:
    if case.language.endswith(".py"):
        with zipfile.ZipFile(LANGUAGE_FILES) as fixture:
            fixture.extract(case.language, folder)
    for seed, part in enumerate(["train", "test"]):
        size = max(case.size // 3, 1) if part == "test" and case.size > 100 else case.size
        # Circuits are looked up by their text, so only those that were learned have answers.
        seed = 0 if case.language == "circuits" else seed
        data = progsmith.generate(language_of(case, folder), folder / part, size=size, seed=seed)
        if case.chart_questions:
            lines = (data / "questions.jsonl").read_text().splitlines(keepends=True)
            kept = [line for line in lines if case.chart_questions in line]
            (data / "questions.jsonl").write_text("".join(kept))


def cpu_seconds() -> float:
    """Count this process and all that it started, such as workers and the Prefect server."""
    total = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def outcome(train: Callable[[], progsmith.Run], store: Path, test: Path) -> dict[str, Any]:
    """Time the training and the predictions, and return them with the run's history."""
    wall, cpu = time.monotonic(), cpu_seconds()
    rows = train().predict(test)
    wall, cpu = time.monotonic() - wall, cpu_seconds() - cpu
    history = [
        row
        for view, columns in HISTORY.items()
        for row in progsmith.sql(f"SELECT {columns} FROM {view} ORDER BY ALL", store=store)
    ]
    # By way of JSON, so that it compares equal to what was read from a file.
    return json.loads(json.dumps({"rows": rows, "history": history, "wall": wall, "cpu": cpu}))


def learn_and_resume(case: Case, folder: Path) -> dict[str, Any]:
    """The first call for a folder, which is the release's, leaves its half-done store there."""
    half, test = folder / "half-done", folder / "test"
    given = {"language": language_of(case, folder), "rounds": case.rounds, "workers": 1}
    with tempfile.TemporaryDirectory() as scratch:
        first, second, copies = (Path(scratch, name) for name in ("first", "second", "copies"))

        def keep_copy(progress: Any) -> None:
            shutil.copytree(first, copies / str(progress.round))

        def learn() -> progsmith.Run:
            own = {"strategy": case.strategy, "settings": as_released(case), "store": first}
            progress = None if half.exists() else keep_copy
            return progsmith.learn(folder / "train", run="run", progress=progress, **given, **own)

        def resume() -> progsmith.Run:
            return progsmith.resume("run", data=folder / "train", store=second, **given)

        learned = outcome(learn, first, test)
        if not half.exists():
            shutil.copytree(copies / str(max(progsmith.runs(first)[0]["rounds"] // 2, 1)), half)
        shutil.copytree(half, second)
        return {"learn": learned, "resume": outcome(resume, second, test)}


def start_server() -> None:
    """Learn something tiny, so that the first case is not charged for starting Prefect."""
    with tempfile.TemporaryDirectory() as scratch:
        data = progsmith.generate("circuits", Path(scratch, "data"), size=1)
        progsmith.learn(data, workers=1, store=Path(scratch, "store"))


def record_release(out: Path, names: list[str]) -> None:
    start_server()
    for name in names:
        print(f"The release learns {name}.", file=sys.stderr, flush=True)
        shutil.rmtree(folder := out / name, ignore_errors=True)
        folder.mkdir(parents=True)
        generate(CASES[name], folder)
        results = learn_and_resume(CASES[name], folder) | {"case": repr(CASES[name])}
        (folder / "release.json").write_text(json.dumps(results))


def recorded(out: Path, name: str) -> dict[str, Any] | None:
    """Return the release's results, unless the case has changed since they were recorded."""
    path = out / name / "release.json"
    results = json.loads(path.read_text()) if path.exists() else None
    return results if results and results["case"] == repr(CASES[name]) else None


def verdict(label: str, old: list[Any], new: list[Any]) -> str:
    """Say whether two lists are the same. The first difference goes to standard error."""
    if len(old) != len(new):
        found = f"{len(new)} rows, not {len(old)}"
    else:
        found = f"{sum(a != b for a, b in zip(old, new, strict=True))} of {len(old)} differ"
    if first := next(((a, b) for a, b in zip(old, new, strict=False) if a != b), None):
        print(f"{label}\n  release: {first[0]}\n  this:    {first[1]}", file=sys.stderr)
    return "same" if old == new else found


def compare(label: str, old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Return a verdict for each of FIELDS, one for the other fields, and one for the history."""
    others = sorted({key for row in old["rows"] for key in row} - set(FIELDS))
    verdicts = []
    for keys in [*([key] for key in FIELDS), others]:
        sides = [[[row.get(key) for key in keys] for row in side["rows"]] for side in (old, new)]
        is_given = any(key in row for row in old["rows"] for key in keys)
        verdicts.append(verdict(f"{label}: {', '.join(keys)}", *sides) if is_given else "")
    return [*verdicts, verdict(f"{label}: history", old["history"], new["history"])]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("cases", nargs="*", default=[""], help=", ".join(CASES))
    parser.add_argument("--release", metavar="PYTHON", help="the Python of the other install")
    parser.add_argument("--record", action="store_true", help="only record this as the release")
    arguments = parser.parse_args()
    out, names = arguments.folder.resolve(), []
    for wanted in arguments.cases:
        found = [wanted] if wanted in CASES else [n for n in CASES if n.startswith(wanted)]
        names += found or parser.error(f"No case is called {wanted}. Try: {', '.join(CASES)}")
    if arguments.record:
        record_release(out, names)
        return 0
    if missing := [name for name in names if not recorded(out, name)]:
        if not arguments.release:
            parser.error(f"{out} has no results for {', '.join(missing)}. Add --release PYTHON.")
        subprocess.run([arguments.release, __file__, out, *missing, "--record"], check=True)

    start_server()
    columns = ["Case", "Step", "Predictions", "Programs", "Confidences", "Other fields", "History"]
    columns += ["Release: wall, CPU", "This: wall, CPU"]
    print_row(*columns)
    print_row(*["---"] * len(columns))
    differing = set()
    for name in names:
        try:
            results = learn_and_resume(CASES[name], out / name)
        except Exception:
            traceback.print_exc()
            print_row(name, "FAILED")
            differing.add(name)
            continue
        for step, new in results.items():
            old = recorded(out, name)[step]
            verdicts = compare(f"{name}, {step}", old, new)
            times = (f"{side['wall']:.1f} s, {side['cpu']:.1f} s" for side in (old, new))
            print_row(name, step, *verdicts, *times)
            if set(verdicts) - {"same", ""}:
                differing.add(name)
    print(f"\nCases that differ: {', '.join(sorted(differing)) or 'none'}.")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
