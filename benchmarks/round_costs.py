"""Split a run's time into commits, Prefect, the workers' jobs, and the rest of the flow's own work.

    python benchmarks/round_costs.py DATA [SECONDS]

The serial part of a round is the CPU time of the flow's own process. The jobs' CPU times are then
replayed on more workers, with nothing allowed for the network.
"""

import heapq
import sys
import tempfile
import time
from collections import Counter
from functools import partial, wraps

import psutil

import progsmith
from progsmith.flows import connection, server

SPENT: Counter[str] = Counter()
BATCHES: list[list[float]] = []


def timed(label, function):
    @wraps(function)
    def call(*args, **kwargs):
        started = time.monotonic()
        try:
            return function(*args, **kwargs)
        finally:
            SPENT[label] += time.monotonic() - started

    return call


def with_seconds(job):
    started = time.process_time()
    return job(), time.process_time() - started


def instrument() -> None:
    from progsmith.store.writer import Writer
    from progsmith.tasks import step
    from progsmith.tasks.workers import Workers

    plain_step, plain_run = step.step, Workers.run
    step.step = lambda function: timed("tasks", plain_step(timed("their bodies", function)))

    def run(workers, jobs, device="cpu"):
        results = plain_run(workers, [partial(with_seconds, job) for job in jobs], device)
        BATCHES.append([seconds for _, seconds in results])
        return [result for result, _ in results]

    from progsmith.jobs.questions.record import StoredQuestions

    Workers.run = timed("jobs", run)
    Writer.commit = timed("commits", Writer.commit)
    StoredQuestions.changes = timed("commits", StoredQuestions.changes)
    server.Server.wait = timed("waiting for the server", server.Server.wait)


def replay(workers: int) -> float:
    total = 0.0
    for batch in BATCHES:
        free = [0.0] * workers
        for seconds in batch:
            heapq.heapreplace(free, free[0] + seconds)
        total += max(free)
    return total


def main(data: str, seconds: float) -> None:
    started = time.monotonic()
    connection.own_process()
    with connection.preparing():
        pass
    SPENT["importing Prefect"] -= time.monotonic()
    import prefect.flow_engine  # noqa: F401

    SPENT["importing Prefect"] += time.monotonic()
    instrument()
    marks = []

    def mark(_):
        marks.append((time.process_time(), len(BATCHES)))

    with tempfile.TemporaryDirectory() as store:
        left = seconds - (time.monotonic() - started)
        progsmith.learn(data, time=left, store=store, progress=mark)
    wall = time.monotonic() - started
    (process,) = [c for c in psutil.Process().children() if "server_process" in str(c.cmdline())]
    SPENT["the server's CPU"] = sum(process.cpu_times()[:2])
    SPENT["task overhead"] = SPENT.pop("tasks") - SPENT.pop("their bodies")
    print(f"{wall:.0f} s, {len(marks)} rounds")
    for label, spent in SPENT.items():
        print(f"{label}: {spent:.1f} s, {spent / wall:.1%}")

    # The first round loads the models, and the last is cut short.
    (first, start), (last, end) = marks[0], marks[-1]
    BATCHES[:] = BATCHES[start:end]
    serial = last - first
    alone = serial + replay(1)
    print(f"Serial share of a round on one worker: {serial / alone:.1%}")
    print(f"CPU of the measured rounds: {alone:.0f} s")
    for workers in (2, 8, 16, 64):
        amdahl, replayed = (alone / (serial + t) for t in (replay(1) / workers, replay(workers)))
        print(f"{workers} workers: {amdahl:.1f}x by Amdahl's law, {replayed:.1f}x replayed")


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 600)
