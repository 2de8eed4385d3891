import contextlib
import errno
import os
import subprocess
import sys
import time
from functools import partial

import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from progsmith import InputError
from progsmith.jobs.registry import open_store
from progsmith.store.writer import Writer, create_run
from progsmith.tasks.budget import Budget, Stop
from progsmith.tasks.step import step
from progsmith.tasks.workers import Workers


@pytest.fixture
def on_server(prefect_url):
    with temporary_settings({PREFECT_API_URL: prefect_url}):
        yield


def test_results_come_back_in_order_from_other_processes():
    with Workers(2, Budget()) as workers:
        results = workers.map(lambda part: [(n, os.getpid()) for n in part], range(9), abs, chunk=2)
    assert [n for n, _ in results] == list(range(9))
    assert os.getpid() not in {pid for _, pid in results}


class Counted:
    """Notes in a file each time that a worker loads it."""

    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        def load(file):
            with file.open("a") as notes:
                notes.write(f"{os.getpid()}\n")
            return file.name

        return load, (self.file,)


def test_a_large_thing_is_sent_once_and_only_to_the_workers_that_need_it(tmp_path):
    def job(number, name):
        return number, name, os.getpid()

    wide, a, b = (Counted(tmp_path / name) for name in ("wide", "a", "b"))
    with Workers(2, Budget()) as workers:
        for _ in range(2):
            results = workers.run_on(wide, [partial(job, number) for number in range(5)])
            alone = [workers.run_on(thing, [partial(job, 0)])[0] for thing in (a, b)]
    assert [result[:2] for result in results] == [(number, "wide") for number in range(5)]
    assert [len(thing.file.read_text().split()) for thing in (wide, a, b)] == [2, 1, 1]
    assert {pid for *_, pid in alone} == {pid for *_, pid in results}


def test_a_job_that_never_ends_is_abandoned_at_the_deadline():
    with Workers(1, Budget(seconds=1)) as workers, pytest.raises(Stop, match="time"):
        workers.run([partial(time.sleep, 3600)])


def test_a_task_is_retried_when_a_worker_dies(on_server, tmp_path):
    def die_once(name):
        if not (tmp_path / name).exists():
            (tmp_path / name).touch()
            os._exit(1)
        return name

    with Workers(1, Budget()) as workers:
        assert step(workers.run)([partial(die_once, "plain")]) == ["plain"]
        assert step(workers.run_on)("sent again", [die_once]) == ["sent again"]


ON_DEVICE = "cpu:0"
"""Torch runs this anywhere, and the workers treat it as they would a GPU."""


@pytest.mark.parametrize(
    ("message", "tries"),
    [
        ("CUDA out of memory. Tried to allocate 2.00 GiB", 2),
        ("CUDA error: an illegal memory access was encountered", 2),
        ("CUDA error: device-side assert triggered", 1),
        ("shapes cannot be multiplied", 1),
    ],
)
def test_a_fault_of_the_device_is_retried_in_a_fresh_worker(on_server, tmp_path, message, tries):
    def fail_once():
        (tmp_path / str(os.getpid())).touch()
        if len(list(tmp_path.iterdir())) == 1:
            raise RuntimeError(message)

    with Workers(1, Budget()) as workers, contextlib.suppress(RuntimeError):
        step(workers.run)([fail_once], ON_DEVICE)
    assert len({file.name for file in tmp_path.iterdir()} - {str(os.getpid())}) == tries


def test_a_commit_is_retried_after_a_passing_fault_of_the_disk(on_server, tmp_path, monkeypatch):
    writer, sync = Writer(create_run(open_store(tmp_path), "one", {}, {}, None)), os.fsync

    def fail_once(descriptor):
        monkeypatch.setattr(os, "fsync", sync)
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail_once)
    step(writer.commit)({"rounds": [{"round": 1}]})
    assert [commit.name for commit in writer.run.commits()] == ["000000", "000001"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal masks")
def test_ctrl_c_cannot_reach_even_the_first_worker_as_it_starts():
    script = """
import functools, signal
from progsmith.tasks.workers import Budget, Workers
with Workers(1, Budget()) as workers:
    print(workers.run([functools.partial(signal.pthread_sigmask, signal.SIG_BLOCK, [])]))
"""
    assert "SIGINT" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_bad_input_is_never_retried(on_server):
    calls = []

    def refuse():
        calls.append(1)
        raise InputError("bad")

    with pytest.raises(InputError):
        step(refuse)()
    assert calls == [1]
