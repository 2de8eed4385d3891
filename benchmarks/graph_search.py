"""Time the graph search: against its plain twin, as its graph grows, and on two workers.

    python benchmarks/graph_search.py TRIPLETS

Both searches start from the shortest program, with every module and tolerance 2, and never stop
early. A candidate is evaluated when it is first visited: run if it is legal, and scored.
"""

import random
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import tables
from reference.graph_search import PlainSearch

from progsmith.data.answers import same_answer
from progsmith.data.questions import Triplet, group
from progsmith.languages.dataset import read_data
from progsmith.languages.interpreter import Grader
from progsmith.languages.library import Library
from progsmith.languages.module import Undefined
from progsmith.languages.program import Program
from progsmith.languages.scenes.language import language as scenes
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import find_schema
from progsmith.search.questions.graph.graph import Graph
from progsmith.search.questions.graph.search import GraphSearch
from progsmith.search.questions.settings import GraphSettings
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

STEPS = 1000
PLAIN_QUESTIONS, GROWING_QUESTIONS, SHARED_QUESTIONS = 2, 10, 192


def begun(library: Library, grade: Grader) -> GraphSearch:
    search = GraphSearch(Graph(), library, grade, GraphSettings(), range(1, len(library)))
    search.seed(library.shortest, "shortest")
    return search


def searched(library: Library, graders: list[Grader]) -> list[int]:
    """Return the number of candidates that each search evaluated."""
    searches, rng = (begun(library, grade) for grade in graders), np.random.default_rng(0)
    return [len(s.visited) for s in searches if all(s.step(rng) for _ in range(STEPS))]


def plainly_searched(library: Library, inputs: dict, triplet: Triplet) -> int:
    def accuracy(program: Program) -> float:
        right = 0
        for name, answer in zip(triplet.inputs, triplet.answers, strict=True):
            try:
                right += same_answer(library.run(program, inputs[name]), answer)
            except Undefined:
                continue
        return right / len(triplet.inputs)

    search, rng = PlainSearch(library, accuracy, GraphSettings()), random.Random(0)
    for _ in range(STEPS):
        search.step(rng)
    return sum(node.visits > 0 for node in search.graph.nodes)


def step_costs(library: Library, grade: Grader, sizes: tuple[int, ...]) -> list[float]:
    """Return the mean seconds of the steps that take a graph from half of each size up to it."""
    search, rng, costs = begun(library, grade), np.random.default_rng(0), []
    for size in sizes:
        while len(search.expectations()) < size / 2:
            search.step(rng)
        started, steps = time.process_time(), 0
        while len(search.expectations()) < size:
            steps += bool(search.step(rng))
        costs.append((time.process_time() - started) / steps)
    return costs


def main() -> None:
    data = read_data(scenes, Path(sys.argv[1]), need_answers=True)
    schema, triplets = find_schema(data.inputs.values()), group(data.examples)[:SHARED_QUESTIONS]
    library, grader = scene_library(schema), scenes.fast_grader(schema, data.inputs)
    graders = [grader(triplet.inputs, triplet.answers) for triplet in triplets]
    searched(library, graders[:1])

    tables.header("Search", "Candidates a second")
    plain = partial(plainly_searched, library, dict(data.inputs))
    for name, work in (
        ("Plain Python", lambda: sum(map(plain, triplets[:PLAIN_QUESTIONS]))),
        ("progsmith", lambda: sum(searched(library, graders[:PLAIN_QUESTIONS]))),
    ):
        started, candidates = time.process_time(), work()
        tables.row(name, f"{candidates / (time.process_time() - started):,.0f}")

    sizes = 4_000, 40_000, 400_000
    costs = np.mean([step_costs(library, g, sizes) for g in graders[:GROWING_QUESTIONS]], 0)
    tables.header("Nodes in the graph", *(f"{size:,}" for size in sizes))
    tables.row("A step", *(f"{1e6 * cost:.0f} µs" for cost in costs))

    tables.header("Workers", f"{SHARED_QUESTIONS} searches")
    for count in 1, 2:
        with Workers(count, Budget()) as workers:
            search = partial(workers.map, partial(searched, library), size=lambda _: 0, chunk=2)
            search(graders[:32])
            started = time.monotonic()
            search(graders)
            tables.row(count, f"{time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    main()
