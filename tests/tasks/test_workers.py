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


def test_a_job_that_never_ends_is_abandoned_at_the_deadline():
    with Workers(1, Budget(seconds=1)) as workers, pytest.raises(Stop, match="time"):
        workers.run([partial(time.sleep, 3600)])


def test_a_task_is_retried_when_a_worker_dies(on_server, tmp_path):
    def die_once():
        if not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return "done"

    with Workers(1, Budget()) as workers:
        assert step(workers.run)([die_once]) == ["done"]


def test_bad_input_is_never_retried(on_server):
    calls = []

    def refuse():
        calls.append(1)
        raise InputError("bad")

    with pytest.raises(InputError):
        step(refuse)()
    assert calls == [1]
