"""Score the built-in run: its answers and confidence, what teaching gains, and its speed.

    python benchmarks/first_day.py DATA [answers] [teaching] [follow_ups] [speed]

unanswerable.jsonl holds model-written questions that their inputs cannot answer.
follow_ups.jsonl holds model-written follow-ups, each with the SQL of the readings that are right.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import database_questions
import table_questions
import tables
from database_questions import lines
from measure import measure_progsmith

import progsmith
from progsmith.data.answers import items_of, normalise

SURE, TAUGHT, DATABASES, SHORTEST = 0.8, 30, 5, 60
COMMAND = sys.executable, "-m", "progsmith"


def is_right_loosely(given, example: dict) -> bool:
    return table_questions.is_right(example | {"prediction": given})


def is_right_to_two_decimals(given, example: dict) -> bool:
    def rounded(answer) -> set:
        items = items_of(normalise(answer))
        return {round(item, 2) if isinstance(item, float) else item for item in items}

    return given is not None and rounded(given) == rounded(example["answer"])


SETS = {
    "databases/valid": database_questions.is_right,
    "databases/reworded": database_questions.is_right,
    "tables/valid": is_right_loosely,
    "sheets": is_right_to_two_decimals,
    "databases/music": database_questions.is_right,
}


def judged(run: progsmith.Run, folder: Path, is_right) -> list[dict]:
    rows = []
    for example, row in zip(lines(folder / "questions.jsonl"), run.predict(folder), strict=True):
        shown = [row["prediction"], *(other["answer"] for other in row.get("others") or ())]
        verdicts = [is_right(answer, example) for answer in shown]
        rows.append(
            {"right": verdicts[0], "shown": any(verdicts), "sure": row["confidence"] >= SURE}
        )
    return rows


def share(rows: list[dict], field: str) -> float:
    return sum(row[field] for row in rows) / max(len(rows), 1)


def summary(rows: list[dict]) -> list[float]:
    sure = [row for row in rows if row["sure"]]
    return [*(share(rows, field) for field in ("right", "shown", "sure")), share(sure, "right")]


def sure_of_nonsense(run: progsmith.Run, data: Path) -> str:
    rows = lines(Path(__file__).with_name("unanswerable.jsonl"))
    sure = sum(run.ask(row["question"], data / row["input"])["sure"] for row in rows)
    return f"{sure} of {len(rows)}"


def answers(data: Path, _: Path) -> None:
    run = progsmith.load("pretrained")
    tables.header("Set", "Questions", "Right", "Among the readings", "Sure", "Right when sure")
    for name, is_right in SETS.items():
        rows = judged(run, data / name, is_right)
        tables.row(name, len(rows), *summary(rows))
    print(f"\nUnanswerable, and given as sure: {sure_of_nonsense(run, data)}")


def laid_out(folder: Path, examples: list[dict], inputs: Path) -> Path:
    folder.mkdir(parents=True)
    for name in {example["input"] for example in examples}:
        shutil.copy(inputs / f"{name}.sqlite", folder)
    (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in examples))
    return folder


def teaching(data: Path, scratch: Path) -> None:
    """Elsewhere is a sample of the databases that are never taught."""
    valid, rng, is_right = data / "databases/valid", random.Random(0), database_questions.is_right
    examples, before = lines(valid / "questions.jsonl"), progsmith.load("pretrained")
    largest = dict(Counter(example["input"] for example in examples).most_common(DATABASES))
    rest = rng.sample([example for example in examples if example["input"] not in largest], 200)
    elsewhere = laid_out(scratch / "elsewhere", rest, valid / "inputs")
    pooled = {key: [] for key in ("own, before", "own, after", "elsewhere, after")}
    pooled["elsewhere, before"] = judged(before, elsewhere, is_right)
    tables.header("Database", "Seconds", "Other questions", "Errors before", "After", "Elsewhere")
    for name, count in largest.items():
        own = rng.sample([example for example in examples if example["input"] == name], count)
        lesson = laid_out(scratch / name / "taught", own[:TAUGHT], valid / "inputs")
        others = laid_out(scratch / name / "others", own[TAUGHT:], valid / "inputs")
        words = "learn", lesson, "--from=pretrained", "--run", name, "--store", scratch / "store"
        seconds, _ = measure_progsmith(*words)
        after = progsmith.load(name, store=scratch / "store")
        cases = (before, others), (after, others), (after, elsewhere)
        found = [judged(run, folder, is_right) for run, folder in cases]
        for key, rows in zip(pooled, found, strict=False):
            pooled[key] += rows
        errors = (sum(not row["right"] for row in rows) for rows in found[:2])
        tables.row(name, round(seconds), count - TAUGHT, *errors, share(found[2], "right"))
    tables.header("Questions", "Right", "Among the readings", "Sure", "Right when sure")
    for key, rows in pooled.items():
        tables.row(key, *summary(rows))
    print(f"\nUnanswerable, and given as sure by the last: {sure_of_nonsense(after, data)}")


def gives(reply: progsmith.Reply, file: Path, *queries: str) -> bool:
    found = (database_questions.in_sqlite(file, sql) for sql in queries)
    answers = ([row if row[1:] else row[0] for row in rows] for rows in found)
    return any(database_questions.is_right(reply["answer"], {"answer": a}) for a in answers)


def follow_ups(data: Path, _: Path) -> None:
    run, rows = progsmith.load("pretrained"), []
    written = lines(Path(__file__).with_name("follow_ups.jsonl"))
    for (name, question, sql), group in groupby(written, itemgetter("input", "question", "sql")):
        if gives(before := run.ask(question, file := data / name), file, sql):
            for row in group:
                reply = run.ask(row["follow_up"], file, after=before)
                readings = reply, *reply.get("others", ())
                verdicts = [gives(reading, file, *row["right"]) for reading in readings]
                found = {"right": verdicts[0], "shown": any(verdicts), "sure": reply["sure"]}
                rows.append(found | {"follows": "after" in reply})
    tables.header(
        "Follow-ups",
        "After a right answer",
        "Right",
        "Among the readings",
        "Sure",
        "Right when sure",
    )
    tables.row(len(written), len(rows), *summary(rows))
    print(f"\nTaken for follow-ups: {share(rows, 'follows'):.1%}")
    for name in "databases/music", "databases/valid", "sheets":
        examples = sorted(lines(data / name / "questions.jsonl"), key=lambda e: len(e["question"]))
        mistaken, shortest = 0, sorted(examples[:SHORTEST], key=itemgetter("input"))
        for example in shortest:
            file = next((data / name).rglob(f"{example['input']}.*"))
            reply = run.ask(example["question"], file, after={"program": "count(all)"})
            mistaken += "after" in reply
        print(f"The shortest questions of {name}, taken so: {mistaken} of {len(shortest)}")


def seconds_of(*command, **environment) -> float:
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.monotonic() - started


def speed(data: Path, scratch: Path) -> None:
    music = data / "databases/music"
    questions = [row["question"] for row in lines(music / "questions.jsonl")]
    peaks = Path(__file__).parents[1] / "examples/peaks/peaks.csv"
    ask = *COMMAND, "ask", peaks, "Which mountain is the highest?"
    cache = {"NUMBA_CACHE_DIR": str(scratch / "kernels")}
    print(f"\nThe very first ask: {seconds_of(*ask, **cache):.1f} s")
    peer = sys.executable, "-c", "import sentence_transformers"
    times = [(seconds_of(*ask, **cache), seconds_of(*peer)) for _ in range(3)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(
        f"A later one: {ours:.2f} s, which is {ours / theirs:.2f} of that import's {theirs:.2f} s"
    )

    pipes, waits = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}, []
    with subprocess.Popen([*COMMAND, "ask", music / "chinook.sqlite", "--json"], **pipes) as prompt:
        for question in questions:
            started = time.monotonic()
            print(question, file=prompt.stdin, flush=True)
            while prompt.stdout.readline().strip():
                pass
            waits.append(time.monotonic() - started)
    median = statistics.median(waits[1:])
    print(f"A further question about Chinook: a median of {1000 * median:.0f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (answers, teaching, follow_ups, speed)}
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or parts:
            parts[name](Path(sys.argv[1]), Path(scratch))
