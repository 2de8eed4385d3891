"""Write this release's fixtures, as a zip file that test_stores.py opens in every later one.

python tests/released/make.py tests/released/NAME
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import progsmith

QUESTIONS = {"neighbour.enabled": False, "predictor.width": 8, "pools.batch": 8, "graph.steps": 3}
SEQUENCES = {"graph.attempts": 1, "graph.epochs": 2, "graph.max_looks": 1, "program.depth": 2}
RUNS = {
    "scenes": (20, {"settings": QUESTIONS, "rounds": 2}, None),
    "sequences": (40, {"settings": SEQUENCES}, "classifier.py"),
    "circuits": (1, {}, "circuit.v"),
}


def make(home):
    store, expected = home / "store", {}
    for name, (size, options, export) in RUNS.items():
        if name == "circuits" and not hasattr(progsmith, "synth"):
            continue
        data = progsmith.generate(name, home / name, size=size)
        run = progsmith.learn(data, store=store, workers=1, **options)
        if export:
            run.export(home / export)
        if name == "scenes" and hasattr(run, "pin"):
            run.pin("Any zorps?", "exist(scene)")
            progsmith.compact(name, store=store)
        expected[name] = [row["prediction"] for row in run.predict(data)]
        spec = json.loads((path := store / "runs" / name / "run.json").read_text())
        spec["data"]["path"] = name
        path.write_text(json.dumps(spec))
    views = [view["name"] for view in progsmith.sql("SHOW TABLES", store=store)]
    rows = {view: len(progsmith.sql(f"FROM {view}", store=store)) for view in views}
    (home / "expected.json").write_text(json.dumps({"predictions": expected, "rows": rows}))


with tempfile.TemporaryDirectory() as scratch:
    make(Path(scratch))
    shutil.make_archive(sys.argv[1], "zip", scratch)
