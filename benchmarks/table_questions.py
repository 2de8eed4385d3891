"""Learn WikiTableQuestions with default settings, and score the answers, confidence and SQL.

    python benchmarks/table_questions.py TABLES [--time SECONDS] [--seeds 0 1] [--set KEY=VALUE]

TABLES holds train/ and valid/, as wikitablequestions.py lays them out. With --sample FILE, 100 of
the right answers are written there with their programs, to be judged.
"""

import argparse
import json
import random
from pathlib import Path

import duckdb
import tables
from measure import measure_progsmith, time_to

import progsmith
from progsmith.data import answers
from progsmith.data.answers import normalise
from progsmith.languages.tables.answers import same_answer

MARK, SAMPLE = 0.54, 100


def answered(run: progsmith.Run, valid: Path) -> list[dict]:
    """Return each validation example, joined with its prediction."""
    examples = map(json.loads, (valid / "questions.jsonl").read_text("utf-8").splitlines())
    return [one | other for one, other in zip(examples, run.predict(valid), strict=True)]


def sql_agrees(row: dict, valid: Path) -> bool:
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("t", progsmith.read_table(valid / "inputs" / f"{row['input']}.csv"))
        found = [first for first, *_ in connection.sql(row["sql"]).fetchall()]
    return answers.same_answer(found, normalise(row["prediction"]))


def is_right(row: dict) -> bool:
    given = row["prediction"]
    given = frozenset(given) if isinstance(given, list) else given
    return given is not None and same_answer(given, normalise(row["answer"]))


def score(folder: Path, name: str, options: list, sample: Path | None) -> None:
    valid = folder / "valid"
    learn = "learn", folder / "train", "--valid", valid, "--run", name, *options
    _, memory = measure_progsmith(*learn, round_ends=(round_ends := {}))
    rounds = progsmith.sql(f"FROM rounds WHERE run = '{name}' ORDER BY round")
    passed = time_to(MARK, rounds, round_ends)
    run = progsmith.load(name)
    scores, rows = run.evaluate(valid), answered(run, valid)
    gap = max(abs(tenth["confidence"] - tenth["accuracy"]) for tenth in scores["by_confidence"])
    with_sql = [row for row in rows if row["prediction"] is not None]
    agreeing = f"{sum(sql_agrees(row, valid) for row in with_sql):,} of {len(with_sql):,}"
    solved = rounds[-1]["solved"] / sum(
        rounds[-1][pool] for pool in ("unmet", "unsolved", "solved")
    )
    sureness = scores["surest_half"], f"{gap:.3f}"
    tables.row(
        name,
        len(rounds),
        scores["accuracy"],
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
    scores = "Answered", "54% by", "Surest half", "Worst tenth", "Solved", "SQL agrees"
    tables.header("Run", "Rounds", *scores, "Memory")
    for seed in arguments.seeds:
        given = ["--time", arguments.time, "--seed", seed, *options]
        score(arguments.tables, f"{arguments.name}-{seed}", given, arguments.sample)


if __name__ == "__main__":
    main()
