"""Time the worked queries and `resume` on a store of 1,000 rounds and 10 million nodes.

    python benchmarks/large_store.py RUN FOLDER

RUN is a question run of the current store. FOLDER gets two copies of it: `small` as it is, and
`large`, whose rounds are RUN's own over and over, with more of its graphs added to each. They
are written one commit at a time, as a run writes them. Every time includes the process's start.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq

import progsmith
from progsmith.flows import server
from progsmith.store.question_log import search_id
from progsmith.store.runs import Store
from progsmith.store.writer import open_writer

QUERIES = Path(__file__).parent.parent / "docs" / "queries.md"


def grow(run, rounds: int, nodes: int) -> None:
    """Commit the later half of the run's rounds again and again, until it is large enough."""
    commits = [commit for commit in run.commits() if (commit / "rounds.parquet").exists()]
    stored = sum(pq.read_metadata(commit / "nodes.parquet").num_rows for commit in commits)
    quota = -(-(nodes - stored) // (rounds - len(commits)))
    spare = itertools.cycle([graph for commit in commits for graph in searched_graphs(commit)])
    repeated = itertools.cycle(commits[len(commits) // 2 :])
    with open_writer(run) as writer:
        for round, commit in zip(range(len(commits) + 1, rounds + 1), repeated, strict=False):
            tables = renumbered(commit, round)
            searches = iter(tables["searches"])
            while len(tables["nodes"]) < quota:
                attach(tables, next(searches)["search_id"], *next(spare))
            writer.commit(tables, run.weights() if round == rounds else None)


def read(commit: Path, table: str) -> list[dict]:
    path = commit / f"{table}.parquet"
    return pq.read_table(path).to_pylist() if path.exists() else []


def searched_graphs(commit: Path):
    nodes, edges = read(commit, "nodes"), read(commit, "edges")
    for search in sorted({edge["search_id"] for edge in edges}):
        yield [[row for row in rows if row["search_id"] == search] for rows in (nodes, edges)]


def renumbered(commit: Path, round: int) -> dict[str, list[dict]]:
    names = ("rounds", "searches", "fits", "pool_events", "nodes", "edges")
    tables = {name: read(commit, name) for name in names}
    shift = search_id(round - tables["rounds"][0]["round"], 0)
    for row in itertools.chain(*tables.values()):
        if "round" in row:
            row["round"] = round
        if "search_id" in row:
            row["search_id"] += shift
    return tables


def attach(tables: dict[str, list[dict]], search: int, nodes: list, edges: list) -> None:
    """Add another graph's nodes and edges to a search's own."""
    base = sum(row["search_id"] == search for row in tables["nodes"])

    def moved(row, *columns):
        shifted = {name: row[name] + base for name in columns if row[name] is not None}
        return row | shifted | {"search_id": search}

    tables["nodes"] += [moved(row, "node", "parent") for row in nodes]
    tables["edges"] += [moved(row, "source", "target") for row in edges]


def seconds(store: Path, *words: str) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "progsmith", *words, "--store", str(store)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def time_queries(store: Path, repeats: int) -> None:
    page = QUERIES.read_text(encoding="utf-8")
    for title, query in re.findall(
        r"^### (.*?)\n.*?```sql\n(.*?)```", page, re.DOTALL | re.MULTILINE
    ):
        times = [seconds(store, "sql", query) for _ in range(repeats)]
        print(f"{statistics.median(times):6.2f} s  {title}", flush=True)


def time_resume(stores: list[Path], name: str) -> None:
    """The server is up already. Its start would add the same to both, and flatter the ratio."""
    os.environ["PREFECT_API_URL"] = server.api_url(lambda: None)
    for more, title in ((0, "resume, up to the first round"), (1, "resume, with one round")):
        times = []
        for store in stores:
            total = progsmith.runs(store)[0]["rounds"] + more
            times.append(seconds(store, "resume", name, "--rounds", str(total), "--workers", "1"))
        small, large = times
        print(f"{large:6.2f} s  {title}: {large / small:.2f} times the small's {small:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("run")
    parser.add_argument("folder", type=Path, help="Stores that are already there are used again.")
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--nodes", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--parts", nargs="*", default=["queries", "resume", "compact"])
    arguments = parser.parse_args()
    small, large, name = arguments.folder / "small", arguments.folder / "large", arguments.run
    if not large.exists():
        for store in (small, large):
            shutil.copytree(Store.at().run(name).folder, store / "runs" / name)
        grow(Store.at(large).run(name), arguments.rounds, arguments.nodes)
    for store in (small, large):
        views = ("rounds", "questions", "searches", "fits", "nodes", "edges")
        counts = ", ".join(f"(SELECT count(*) FROM {view}) AS {view}" for view in views)
        print(store.name, *progsmith.sql(f"SELECT {counts}", store=store), flush=True)
    if "queries" in arguments.parts:
        time_queries(large, arguments.repeats)
    if "resume" in arguments.parts:
        time_resume([small, large], name)
    if "compact" in arguments.parts:
        print(
            f"{seconds(large, 'report', name, '--out', str(large / 'report.html')):6.2f} s  report"
        )
        print(f"{seconds(large, 'compact'):6.2f} s  compact")
        time_queries(large, arguments.repeats)


if __name__ == "__main__":
    main()
