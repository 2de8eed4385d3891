"""Make the run `pretrained`, which comes with the package.

    python benchmarks/pretrain.py DATA WORK

DATA holds databases/train and tables/train. One run learns the databases, a second goes on from it
with both and with generated questions, and a third adds charts. Its weights replace the built-in
ones. Some inputs are held out, for the confidence. Run it again to go on after an interruption.
"""

import argparse
import contextlib
import itertools
import json
import random
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
from drawing.charts import make_chart
from drawing.painters import STYLES, with_matplotlib
from pretraining.questions import (
    NO_ANSWER,
    asked_of,
    asked_of_a_chart,
    beyond_the_data,
    beyond_the_language,
    follow_ups_of,
)
from pretraining.sheets import SUBJECTS, write_sheet
from sklearn.linear_model import LogisticRegression

import progsmith
from progsmith.cli.progress import showing_progress
from progsmith.common.arrays import prefixed
from progsmith.common.words import wording
from progsmith.data.answers import Spelling
from progsmith.data.questions import Example
from progsmith.jobs.questions.languages import new_library
from progsmith.jobs.questions.model import Model
from progsmith.jobs.questions.settings import new_settings
from progsmith.jobs.registry import open_store
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.module import Undefined
from progsmith.languages.tables.language import language
from progsmith.search.questions.answering.calibration import CALIBRATIONS, fit_calibrations
from progsmith.search.questions.answering.turns import FOLLOWS, TURNS, features_of
from progsmith.search.questions.answering.voting import Outcome
from progsmith.search.questions.engines.builder.engine import Builder
from progsmith.search.questions.engines.builder.following import labels_of
from progsmith.store import views
from progsmith.store.runs import BUILT_IN, PRETRAINED
from progsmith.store.writer import Writer, create_run

HELD_OUT = {"databases": 0.07, "tables": 0.04}
HELD_OUT_SUBJECTS = ("appointments", "projects")
GENERATED = {"databases": 10, "tables": 1, "sheets": 24, "charts": 18}
"""Questions that are tried on each input."""
FOLLOW_UPS = {"train": 30, "valid": 5}
CHARTS = {"train": (170, 3400), "valid": (14, None)}
"""How many are drawn, and how many of the other questions go with theirs."""
SHEETS_OF_A_SUBJECT = 12
ROUNDS = {"databases": 11, "all": 16, "charts": 3}
SETTINGS = {"pools.batch": 2048, "pools.growth": 768, "pools.short_first": False}
SETTINGS |= {"builder.passes": 2, "builder.reworded": 1500, "validation.size": 150}
LAST = {"pools.growth": 2048, "builder.pace": 0.7, "builder.reworded": 0}


def lay_out(data: Path, work: Path) -> None:
    rng, rows = random.Random(0), {"train": [], "valid": []}
    library = new_library(language, {}, new_settings(language, "graph", {}))
    for side in rows:
        (work / side / "inputs").mkdir(parents=True, exist_ok=True)

    def add_generated(side: str, file: Path, sheet, count: int) -> None:
        [tables] = language.read_inputs(file).values()
        for row in asked_of(tables, sheet, library, count, rng):
            rows[side].append(row | {"input": file.stem})
            if side == "valid" and rng.random() < 0.5:
                with contextlib.suppress(Undefined):
                    text = beyond_the_data(row, tables, library, rng)
                    rows[side].append({"question": text, "input": file.stem, "answer": NO_ANSWER})
        for _ in range(2 if side == "valid" and sheet else 0):
            with contextlib.suppress(Undefined):
                text = beyond_the_language(tables, sheet, library, rng)
                rows[side].append({"question": text, "input": file.stem, "answer": NO_ANSWER})

    for name, share in HELD_OUT.items():
        folder, sides = data / name / "train", {}
        for file in sorted((folder / "inputs").iterdir()):
            side = sides[file.stem] = (
                "valid" if zlib.crc32(file.name.encode()) < share * 2**32 else "train"
            )
            shutil.copyfile(file, work / side / "inputs" / file.name)
            add_generated(side, file, None, GENERATED[name])
        for row in read_lines(folder / "questions.jsonl"):
            rows[sides[row["input"]]].append(row)
    for things in SUBJECTS:
        side = "valid" if things in HELD_OUT_SUBJECTS else "train"
        for number in range(SHEETS_OF_A_SUBJECT // (2 if side == "valid" else 1)):
            stem = work / side / "inputs" / f"{things}-{number}"
            sheet = write_sheet(stem, things, rng)
            add_generated(
                side, next(stem.parent.glob(f"{stem.name}.*")), sheet, GENERATED["sheets"]
            )
    write_questions(work, rows, rng)


def lay_out_follow_ups(data: Path, work: Path) -> None:
    """They teach the networks nothing: only what tells them from new questions, and confidence."""
    rng, rows, folder = random.Random(1), {"train": [], "valid": []}, work / "follow-ups"
    library = new_library(language, {}, new_settings(language, "graph", {}))
    folder.mkdir(exist_ok=True)
    inputs = [(file, None) for file in sorted((data / "databases/train/inputs").iterdir())]
    for things, number in itertools.product(SUBJECTS, range(3)):
        sheet = write_sheet(stem := folder / f"{things}-{number}", things, rng)
        inputs.append((next(folder.glob(f"{stem.name}.*")), sheet))
    for file, sheet in inputs:
        [tables] = language.read_inputs(file).values()
        for side, count in FOLLOW_UPS.items():
            found = follow_ups_of(tables, sheet, library, count, side == "valid", rng)
            rows[side] += [row | {"input": str(file)} for row in found]
    for side, found in rows.items():
        write_lines(folder / f"{side}.jsonl", found)


def lay_out_charts(work: Path) -> None:
    """Draw charts and ask about them, among a sample of what the run has learned already."""
    rng, rows, folder = random.Random(2), {"train": [], "valid": []}, work / "charts"
    library = new_library(language, {}, new_settings(language, "graph", {}))
    for side, (charts, others) in CHARTS.items():
        (inputs := folder / side / "inputs").mkdir(parents=True, exist_ok=True)
        for number in range(charts):
            look, file = (
                rng.choice(STYLES["tuning"]["matplotlib"]),
                inputs / f"chart-{side}-{number}.png",
            )
            file.write_bytes(with_matplotlib(make_chart(rng), look, rng))
            try:
                [tables] = language.read_inputs(file).values()
            except progsmith.InputError:
                file.unlink()
                continue
            found = asked_of_a_chart(tables, library, GENERATED["charts"], rng)
            rows[side] += [row | {"input": file.stem} for row in found]
        rows[side] += (earlier := read_lines(work / side / "questions.jsonl")[:others])
        names = {row["input"] for row in earlier}
        for file in (work / side / "inputs").iterdir():
            if file.stem in names:
                shutil.copyfile(file, inputs / file.name)
    write_questions(folder, rows, rng)


def write_questions(work: Path, rows: dict[str, list[dict]], rng: random.Random) -> None:
    """A pin holds for its wording on every input, so a generated wording is used only once."""
    seen = {
        wording(row["question"]) for side in rows.values() for row in side if "program" not in row
    }
    programs = []
    for side, found in rows.items():
        kept = []
        for row in found:
            if program := row.pop("program", None):
                if (key := wording(row["question"])) in seen:
                    continue
                seen.add(key)
                programs += [{"question": row["question"], "program": program}] * (side == "train")
            kept.append(row)
        write_lines(work / side / "questions.jsonl", rng.sample(kept, len(kept)))
    write_lines(work / "programs.jsonl", programs)


def write_lines(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")


def read_lines(path: Path) -> list[dict]:
    return [*map(json.loads, path.read_text("utf-8").splitlines())]


def turns_of(work: Path, engine: Builder) -> dict:
    """The new questions are the shortest, which are most like follow-ups, and some others."""
    follow_ups, library = read_lines(work / "follow-ups/train.jsonl"), engine.library
    asked = [row["question"] for row in read_lines(work / "train/questions.jsonl")]
    new = [*sorted(asked, key=len)[: len(follow_ups) // 2], *asked[: len(follow_ups)]]
    labels = [set()] * len(new)
    for row in follow_ups:
        programs = map(library.parse_trusted, (row["earlier"], row["program"]))
        labels.append({FOLLOWS, *labels_of(*programs, library)})
    texts = [*new, *(row["question"] for row in follow_ups)]
    features, fitted = np.array([*map(features_of, engine.encoder.encode(texts, "cpu"))]), {}
    for label in sorted(set().union(*labels)):
        rows = [at for at, found in enumerate(labels) if found or label == FOLLOWS]
        model = LogisticRegression(C=0.03, fit_intercept=False, max_iter=300)
        model.fit(features[rows], [label in labels[at] for at in rows])
        fitted[label] = model.coef_[0].astype(np.float16)
    return prefixed(TURNS, fitted)


def followed(work: Path, model: Model) -> Iterator[Outcome]:
    for row in read_lines(work / "follow-ups/valid.jsonl"):
        inputs = model.inputs_in(row["input"])
        example = Example(row["question"], next(iter(inputs)), row["answer"], "")
        earlier = model.library.parse_trusted(row["earlier"])
        asked, earlier = model.following(Data([example], Path(), inputs), earlier)
        yield model.answer(asked, earlier=earlier)[0][1]


def pack(work: Path, name: str) -> None:
    """Keep the last round's weights in half precision, and nothing of the data."""
    run = open_store(work / "store").run(name)
    kept = re.compile(r"vocabulary|(scorer/\d+|reranker)/(steps|mean/.*)")
    arrays = {name: array for name, array in run.weights().items() if kept.fullmatch(name)}
    arrays |= {name: array.astype(np.float16) for name, array in arrays.items() if "mean/" in name}
    spec = {
        key: run.spec[key]
        for key in ("language", "strategy", "seed", "settings", "schema", "modules")
    }
    spec |= {"data": {"path": "(built in)"}, "valid": None, "spelling": asdict(Spelling.of([]))}
    rounds = views.query(run, "SELECT * EXCLUDE (run, best_round) FROM rounds ORDER BY round")
    with tempfile.TemporaryDirectory() as scratch:
        store = open_store(scratch)
        arrays |= turns_of(work, Model(run, "auto").engine)
        model = Model(create_run(store, "uncalibrated", spec, {}, None, arrays), "auto")
        answered = model.answer(read_data(language, work / "charts/valid", need_answers=True))
        outcomes = [*(outcome for _, outcome in answered), *followed(work, model)]
        arrays |= prefixed(CALIBRATIONS, fit_calibrations(outcomes))
        packed = create_run(store, PRETRAINED, spec, {"rounds": rounds}, None, arrays)
        Writer(packed).set_state("finished", "rounds", len(rounds))
        shutil.rmtree(BUILT_IN, ignore_errors=True)
        shutil.copytree(
            packed.folder, store.pretrained().folder, ignore=shutil.ignore_patterns("lock")
        )


def learn(work: Path, data: Path, name: str, **options) -> None:
    store, rounds = work / "store", ROUNDS[name]
    done = {run["run"]: run["rounds"] for run in progsmith.runs(store)}
    with showing_progress() as progress:
        if name not in done:
            progsmith.learn(
                data, run=name, rounds=rounds, store=store, progress=progress, **options
            )
        elif done[name] < rounds:
            progsmith.resume(name, rounds=rounds, store=store, progress=progress)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    work, databases = arguments.work, arguments.data / "databases/train"
    if not (work / "programs.jsonl").exists():
        lay_out(arguments.data, work)
    if not (work / "follow-ups/valid.jsonl").exists():
        lay_out_follow_ups(arguments.data, work)
    learn(work, databases, "databases", seed=1, settings={"validation.holdout": 0})
    given = {"valid": work / "valid", "programs": work / "programs.jsonl", "settings": SETTINGS}
    learn(work, work / "train", "all", start_from="databases", **given)
    if not ((charts := work / "charts") / "programs.jsonl").exists():
        lay_out_charts(work)
    given = {"valid": charts / "valid", "programs": charts / "programs.jsonl"}
    learn(work, charts / "train", "charts", start_from="all", settings=SETTINGS | LAST, **given)
    pack(work, "charts")


if __name__ == "__main__":
    main()
