import os
import time
from functools import partial

import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from progsmith import InputError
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
            alone = [workers.run_on(own, [partial(job, 0)])[0] for own in (a, b)]
    assert [result[:2] for result in results] == [(number, "wide") for number in range(5)]
    assert [len(own.file.read_text().split()) for own in (wide, a, b)] == [2, 1, 1]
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


def test_bad_input_is_never_retried(on_server):
    calls = []

    def refuse():
        calls.append(1)
        raise InputError("bad")

    with pytest.raises(InputError):
        step(refuse)()
    assert calls == [1]
