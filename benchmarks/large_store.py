"""Time the worked queries and `resume` on a store of 1,000 rounds and 10 million nodes.

    python benchmarks/large_store.py RUN FOLDER

RUN is a question run of the current store. FOLDER gets two copies of it. `small` has its first
ten rounds. `large` has its rounds over and over, with more of its graphs added to each, and is
written one commit at a time, as a run writes. Every time includes the process's start.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq

import progsmith
from progsmith.flows import server
from progsmith.jobs.questions.record import search_id
from progsmith.jobs.registry import open_store
from progsmith.store.writer import open_writer

QUERIES = Path(__file__).resolve().parent.parent / "docs" / "queries.md"


def grow(run, rounds: int, nodes: int) -> None:
    """Commit the later half of the run's rounds again and again, until it is large enough."""
    commits = [commit for commit in run.commits() if (commit / "rounds.parquet").exists()]
    stored = sum(pq.read_metadata(commit / "nodes.parquet").num_rows for commit in commits)
    quota = -(-(nodes - stored) // (rounds - len(commits)))
    spare = itertools.cycle([graph for commit in commits for graph in searched_graphs(commit)])
    # Read now, because the writer will merge these commits away.
    repeated = itertools.cycle([read_round(commit) for commit in commits[len(commits) // 2 :]])
    with open_writer(run) as writer:
        for round, original in zip(range(len(commits) + 1, rounds + 1), repeated, strict=False):
            tables = renumbered(original, round)
            for search, size in Counter(row["search_id"] for row in tables["nodes"]).items():
                if len(tables["nodes"]) < quota:
                    attach(tables, search, size, *next(spare))
            writer.commit(tables, run.weights() if round == rounds else None)


def shrink(run, rounds: int) -> None:
    weights = run.weights()
    for commit in run.commits()[rounds + 1 :]:
        shutil.rmtree(commit)
    with open_writer(run) as writer:
        writer.commit({}, weights)


def read(commit: Path, table: str) -> list[dict]:
    path = commit / f"{table}.parquet"
    return pq.read_table(path).to_pylist() if path.exists() else []


def searched_graphs(commit: Path):
    nodes, edges = read(commit, "nodes"), read(commit, "edges")
    for search in sorted({edge["search_id"] for edge in edges}):
        yield [[row for row in rows if row["search_id"] == search] for rows in (nodes, edges)]


def read_round(commit: Path) -> dict[str, list[dict]]:
    names = ("rounds", "searches", "fits", "pool_events", "nodes", "edges")
    return {name: read(commit, name) for name in names}


def renumbered(original: dict[str, list[dict]], round: int) -> dict[str, list[dict]]:
    tables = {name: [dict(row) for row in rows] for name, rows in original.items()}
    shift = search_id(round - tables["rounds"][0]["round"], 0)
    for row in itertools.chain(*tables.values()):
        if "round" in row:
            row["round"] = round
        if "search_id" in row:
            row["search_id"] += shift
    return tables


def attach(tables: dict[str, list[dict]], search: int, base: int, nodes: list, edges: list) -> None:
    """Add another graph's nodes and edges after the `base` nodes of a search's own."""

    def moved(row, *columns):
        shifted = {name: row[name] + base for name in columns if row[name] is not None}
        return row | shifted | {"search_id": search}

    tables["nodes"] += [moved(row, "node", "parent") for row in nodes]
    tables["edges"] += [moved(row, "source", "target") for row in edges]


def seconds(store: Path, *words: str) -> tuple[float, float]:
    """Return a command's wall time, and the processor time of all its processes."""
    command = [sys.executable, "-m", "progsmith", *words, "--store", str(store)]
    before = os.times()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def show(title: str, *times: tuple[float, float]) -> None:
    wall, processor = map(statistics.median, zip(*times, strict=True))
    print(f"{wall:6.2f} s wall, {processor:6.2f} s processor  {title}", flush=True)


def time_queries(store: Path, repeats: int) -> None:
    page = QUERIES.read_text(encoding="utf-8")
    for title, query in re.findall(r"\n### (.*?)\n.*?```sql\n(.*?)```", page, re.DOTALL):
        show(title, *(seconds(store, "sql", query) for _ in range(repeats)))


def time_resume(stores: list[Path], name: str) -> None:
    """The server is up already. Its start would add the same to both, and flatter the ratio."""
    server.temporary_server().wait(lambda: None)
    os.environ.update(server.temporary_server().login())
    for more, title in ((0, "warming up"), (0, "with no round to run"), (1, "with one round")):
        for store in stores:
            total = progsmith.runs(store)[0]["rounds"] + more
            times = seconds(store, "resume", name, "--rounds", str(total), "--workers", "1")
            show(f"resume {store.name}, {title}", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("folder", type=Path, help="Stores that are already there are used again.")
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--nodes", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--parts", nargs="*", default=["queries", "resume", "upkeep"])
    arguments = parser.parse_args()
    small, large, name = arguments.folder / "small", arguments.folder / "large", arguments.run
    if not large.exists():
        for store in (small, large):
            shutil.copytree(open_store(None).run(name).folder, store / "runs" / name)
        shrink(open_store(small).run(name), 10)
        grow(open_store(large).run(name), arguments.rounds, arguments.nodes)
    for store in (small, large):
        views = ("rounds", "questions", "searches", "fits", "nodes", "edges")
        counts = ", ".join(f"(SELECT count(*) FROM {view}) AS {view}" for view in views)
        print(store.name, *progsmith.sql(f"SELECT {counts}", store=store), flush=True)
    if "queries" in arguments.parts:
        time_queries(large, arguments.repeats)
    if "resume" in arguments.parts:
        time_resume([small, large], name)
    if "upkeep" in arguments.parts:
        show("report", seconds(large, "report", name, "--out", str(large / "report.html")))
        show("compact", seconds(large, "compact"))


if __name__ == "__main__":
    main()
