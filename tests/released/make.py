"""Write the installed release's fixtures, as a zip file that test_stores.py opens in later ones.

    python tests/released/make.py tests/released/NAME

The zip file holds a store with an unfinished run of every kind, each run's data in a folder of its
name, the language files, the exports, a pickled estimator, and what the release gave for all that.
"""

import json
import pickle
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import progsmith

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
LANGUAGE_FILES = EXAMPLES / "table.py", EXAMPLES / "formula.py", HERE / "points.py"

QUESTIONS = {"neighbour.enabled": False, "predictor.width": 8, "pools.batch": 8, "graph.steps": 3}
CHARTS = QUESTIONS | {"pools.batch": 8, "validation.holdout": 0}
DISCRIMINATORS = CHARTS | {
    "preset": "compact",
    "predictor.enabled": False,
    "language.annotations": True,
    "pools.batch": 1,
    "enumeration.part": 2,
    "discriminator.epochs": 3,
}
ARITHMETIC = QUESTIONS | {
    "predictor.encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "predictor.batch": 4,
    "neighbour.enabled": True,
}
GRAPH = {"graph.attempts": 1, "graph.epochs": 2}
SERIES = GRAPH | {"program.depth": 2}
POSES = SERIES | {"rules.windows": "mean_over_200ms max_over_1000ms", "program.refinements": 1}


@dataclass(frozen=True)
class Case:
    language: str
    size: int
    rounds: int
    settings: dict
    export: str | None = None
    strategy: str | None = None


CASES = {
    "scenes": Case("scenes", 40, 2, QUESTIONS),
    "charts": Case("charts", 80, 2, CHARTS, "charts.json"),
    "compact": Case("charts", 2000, 1, DISCRIMINATORS, "compact.json"),
    "arithmetic": Case("arithmetic", 20, 2, ARITHMETIC),
    "tables": Case("tables", 40, 2, {"builder.encoder": "", "pools.batch": 16, "graph.steps": 3}),
    "table": Case("table.py", 40, 2, QUESTIONS),
    "points": Case("points.py", 30, 4, QUESTIONS | {"validation.holdout": 0}),
    "sequences": Case("sequences", 40, 3, SERIES, "classifier.py"),
    "poses": Case("poses", 2000, 3, POSES, "behaviours.py"),
    "formulas": Case("formula.py", 60, 3, GRAPH | {"graph.depth": 2}, "height.py"),
    "circuits": Case("circuits", 34, 1, {}, "circuit.v"),
    "gradient": Case("circuits", 2, 1, {"gradient.examples": 2}, strategy="gradient"),
}


def keep_bar_comparisons(data):
    """Leave two templates on vertical bars: a discriminator needs many pictures of one kind."""
    charts = json.loads((data / "annotations.json").read_text())
    charts = [chart for chart in charts if chart["type"] == "vbar_categorical"]
    kept = {chart["image_index"] for chart in charts}
    rows = map(json.loads, (data / "questions.jsonl").read_text().splitlines())
    rows = [row for row in rows if row["input"] in kept and " than " in row["question"]]
    (data / "annotations.json").write_text(json.dumps(charts))
    (data / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for picture in (data / "png").iterdir():
        if int(picture.stem) not in kept:
            picture.unlink()


def advise(run, data):
    """Pin a question that is not in the data, and reject the program of one that is."""
    run.pin("Any zorps?", "exist(scene)")
    first = json.loads((data / "questions.jsonl").read_text().splitlines()[0])
    run.reject(first["question"])


def learn(home, name, case):
    language = home / case.language if case.language.endswith(".py") else case.language
    data = progsmith.generate(language, home / name, size=case.size)
    if name == "compact":
        keep_bar_comparisons(data)
    given = {"language": language, "rounds": case.rounds, "settings": case.settings}
    given |= {"strategy": case.strategy, "workers": 1, "store": home / "store"}
    run = progsmith.learn(data, run=name, **given)
    assert run.show()["stop_reason"] == "rounds", f"{name} leaves no work for a resume"
    if name == "scenes":
        advise(run, data)
        progsmith.compact(name, store=home / "store")
    if case.export:
        run.export(home / case.export)
    return progsmith.load(name, store=home / "store").predict(data)


def pickle_estimator(home):
    series, labels, lengths = (
        np.load(home / "sequences" / f"{name}.npy") for name in ("data", "labels", "lengths")
    )
    estimator = progsmith.SequenceClassifier(settings=SERIES).fit(series, labels, lengths)
    (home / "estimator.pickle").write_bytes(pickle.dumps(estimator))
    probabilities = estimator.predict_proba(series, lengths).tolist()
    return {"program": estimator.program_, "probabilities": probabilities}


def remove_machine_paths(home):
    for path in (home / "store" / "runs").glob("*/run.json"):
        path.write_text(path.read_text().replace(f"{home.as_posix()}/", ""))
    shutil.rmtree(home / "store" / "readings")


def make(home):
    for file in LANGUAGE_FILES:
        shutil.copy(file, home)
    store, runs = home / "store", {}
    for name, case in CASES.items():
        print(name, file=sys.stderr)
        file = case.language if case.language.endswith(".py") else None
        runs[name] = {"file": file, "export": case.export, "predicted": learn(home, name, case)}
    views = [view["name"] for view in progsmith.sql("SHOW TABLES", store=store)]
    counts = {view: len(progsmith.sql(f"FROM {view}", store=store)) for view in views}
    expected = {"runs": runs, "rows": counts, "estimator": pickle_estimator(home)}
    (home / "expected.json").write_text(json.dumps(expected))
    remove_machine_paths(home)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        home.mkdir()
        make(home)
        shutil.make_archive(sys.argv[1], "zip", home)
