import os
import random
import runpy
import sys
from pathlib import Path

import cloudpickle
import pytest

import progsmith
from progsmith.flows import server
from progsmith.search.circuits.solver import Solver

FAULTS = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "faults.py")


@pytest.fixture
def problems(tmp_path):
    return progsmith.generate("circuits", tmp_path / "data", size=3)


def test_a_circuit_run_killed_at_random_equals_an_unbroken_one(tmp_path, prefect_url, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    flow = FAULTS["Flow"].unbroken("circuits", tmp_path)
    assert flow.broken(tmp_path / "broken", 3, random.Random(1)).total() >= 1


class Greedy(Solver):
    def propose(self, source, history):
        return bytearray(2**50)


class Doomed(Solver):
    def propose(self, source, history):
        os._exit(9)


@pytest.mark.parametrize(("solver", "cause"), [(Greedy, "out of memory"), (Doomed, "worker died")])
def test_a_fault_that_outlasts_the_retries_leaves_a_run_that_resumes(
    problems, tmp_path, prefect_url, monkeypatch, solver, cause
):
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with monkeypatch.context() as patch:
        patch.setattr("progsmith.jobs.circuits.plan.Solver", solver)
        with pytest.raises(progsmith.ProgsmithError, match=f"{cause}.* progsmith resume c"):
            progsmith.learn(problems, run="c", workers=1, store=tmp_path)
    assert progsmith.runs(tmp_path)[0]["status"] == "failed"
    assert progsmith.resume("c", workers=1, store=tmp_path).show()["open"] == 0


def test_learning_goes_on_when_the_prefect_server_goes_away(cli, problems, tmp_path):
    prefect = server.Server()
    prefect.wait(lambda: None)
    env = prefect.login() | {"PREFECT_CLIENT_MAX_RETRIES": "1"}
    here = ["--store", tmp_path, "--workers=1"]
    slow = ["--strategy=gradient", "--set=gradient.examples=1"]
    process = cli.start("learn", problems, "--run=c", *slow, *here, env=env)
    next(line for line in process.stderr if "c: round 1" in line)
    prefect.stop()
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 0 and "went away" in errors and "Traceback" not in errors, errors
    assert progsmith.runs(tmp_path)[0]["status"] == "finished"
    assert "does not answer" in cli("resume", "c", *here, env=env, status=1).stderr
    assert progsmith.resume("c", workers=1, store=tmp_path).show()["status"] == "finished"
