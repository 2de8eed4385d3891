"""Learn WikiTableQuestions with default settings, and score the answers, confidence and SQL.

    python benchmarks/table_questions.py TABLES [--time SECONDS] [--seeds 0 1] [--set KEY=VALUE]

Answers are scored by that data set's loose rule, and also strictly, as learning judges them.
TABLES holds train/ and valid/, as wikitablequestions.py lays them out. With --sample FILE, 100 of
the right answers are written there with their programs, to be judged.
"""

import argparse
import json
import random
import sys
from pathlib import Path

import duckdb
import tables
from database_questions import rows_of
from loose_answers import same_answer
from measure import measure_progsmith, time_to

import progsmith
from progsmith.data import answers
from progsmith.data.answers import normalise
from progsmith.search.questions.answering.calibration import reliability

MARK, SAMPLE = 0.54, 100


def answered(run: progsmith.Run, valid: Path) -> list[dict]:
    """Return each validation example, joined with its prediction."""
    examples = map(json.loads, (valid / "questions.jsonl").read_text("utf-8").splitlines())
    return [one | other for one, other in zip(examples, run.predict(valid), strict=True)]


def sql_agrees(row: dict) -> bool:
    try:
        found = rows_of(duckdb.default_connection(), row["sql"])
    except duckdb.Error as error:
        print(row["sql"], error, sep="\n", file=sys.stderr)
        return False
    return answers.same_answer(found, normalise(row["prediction"]))


def is_right(row: dict) -> bool:
    given = row["prediction"]
    if isinstance(given, list):
        given = frozenset(
            cell for item in given for cell in (item if type(item) is list else [item])
        )
    return given is not None and same_answer(given, normalise(row["answer"]))


def score(folder: Path, name: str, options: list, sample: Path | None) -> None:
    valid = folder / "valid"
    learn = "learn", folder / "train", "--valid", valid, "--run", name, *options
    _, memory = measure_progsmith(*learn, round_ends=(round_ends := {}))
    rounds = progsmith.sql(f"FROM rounds WHERE run = '{name}' ORDER BY round")
    passed = time_to(MARK, rounds, round_ends)
    run = progsmith.load(name)
    rows = answered(run, valid)
    right = [*map(is_right, rows)]
    scores = reliability([row["confidence"] for row in rows], right)
    strictly = [
        row["prediction"] is not None
        and answers.same_answer(row["prediction"], normalise(row["answer"]))
        for row in rows
    ]
    gap = max(abs(tenth["confidence"] - tenth["accuracy"]) for tenth in scores["by_confidence"])
    with_sql = [row for row in rows if row["prediction"] is not None]
    agreeing = f"{sum(sql_agrees(row) for row in with_sql):,} of {len(with_sql):,}"
    solved = rounds[-1]["solved"] / sum(
        rounds[-1][pool] for pool in ("unmet", "unsolved", "solved")
    )
    sureness = scores["surest_half"], f"{gap:.3f}"
    tables.row(
        name,
        len(rounds),
        sum(right) / len(rows),
        sum(strictly) / len(rows),
        passed,
        *sureness,
        solved,
        agreeing,
        f"{memory:.1f} GB",
    )
    if sample:
        chosen = random.Random(0).sample([*filter(is_right, rows)], SAMPLE)
        sample.write_text("".join(json.dumps(row) + "\n" for row in chosen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--time", type=float, default=900)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--name", default="tables")
    parser.add_argument("--sample", type=Path)
    arguments, options = parser.parse_known_args()
    scores = "Answered", "Strictly", "54% by", "Surest half", "Worst tenth", "Solved", "SQL agrees"
    tables.header("Run", "Rounds", *scores, "Memory")
    for seed in arguments.seeds:
        given = ["--time", arguments.time, "--seed", seed, *options]
        score(arguments.tables, f"{arguments.name}-{seed}", given, arguments.sample)


if __name__ == "__main__":
    main()
