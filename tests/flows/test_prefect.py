"""progsmith among a user's own Prefect flows, profiles, deployments and workers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

import progsmith
from progsmith import prefect_flows

MANUAL = Path(__file__).parents[2] / "docs" / "operating.md"
CALLER = """
import os
from prefect import flow
import progsmith

before = dict(os.environ)
progsmith.learn("problems", run="alone", workers=1)
progsmith.learn("problems", run="asked", workers=1, prefect_profile="lab")
assert dict(os.environ) == before, os.environ.keys() ^ before.keys()
flow(lambda: progsmith.learn("problems", run="inner", workers=1).name, name="nightly")()
"""


class Server:
    def __init__(self, url, login):
        self.url, self.login = url, login

    def ask(self, path, **query):
        reply = httpx.post(f"{self.url}/{path}", json=query, auth=self.login, timeout=60)
        return reply.raise_for_status().json()

    def flow_runs(self, name):
        return self.ask("flow_runs/filter", flow_runs={"name": {"any_": [name]}})

    def log(self, state):
        by = {"flow_run_id": {"any_": [str(state.state_details.flow_run_id)]}}
        return [line["message"] for line in self.ask("logs/filter", logs=by)]

    def artifact(self, state, key):
        by = {"flow_run_id": {"any_": [str(state.state_details.flow_run_id)]}}
        return self.ask("artifacts/filter", artifacts=by | {"key": {"any_": [key]}})[0]["data"]


@pytest.fixture
def server(prefect_url, prefect_login):
    with temporary_settings({PREFECT_API_URL: prefect_url}):
        yield Server(prefect_url, prefect_login)


@pytest.fixture
def problems(tmp_path):
    return progsmith.generate("circuits", tmp_path / "problems", size=2)


def in_folder(folder, *words, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PREFECT_PROFILE"}
    env = inherited | {"PREFECT_HOME": str(folder)} | variables
    done = subprocess.run(
        [sys.executable, *words], cwd=folder, env=env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_profile_is_used_when_asked_for_or_by_the_callers_own_flow(server, problems, tmp_path):
    profile = f'active = "lab"\n[profiles.lab]\nPREFECT_API_URL = "{server.url}"\n'
    (tmp_path / "profiles.toml").write_text(profile)
    in_folder(tmp_path, "-c", CALLER)
    assert [run["status"] for run in progsmith.runs(tmp_path / "progsmith-store")] == 3 * [
        "finished"
    ]
    [asked], [inner] = server.flow_runs("asked"), server.flow_runs("inner")
    assert inner["parent_task_run_id"] and not asked["parent_task_run_id"]
    assert server.flow_runs("alone") == []


def test_the_manuals_deployment_runs_on_a_process_worker(server, problems, tmp_path):
    section = MANUAL.read_text(encoding="utf-8").split("## Your own Prefect")[1]
    (tmp_path / "prefect.yaml").write_text(re.search("```yaml\n(.*?)```", section, re.DOTALL)[1])
    given = {"data": str(problems), "run": "pooled", "store": str(tmp_path / "store"), "workers": 1}
    server.ask("work_pools/", name="lab", type="process")
    in_folder(tmp_path, "-m", "prefect", "deploy", "--all", PREFECT_API_URL=server.url)
    [deployment] = server.ask("deployments/filter", deployments={"name": {"any_": ["overnight"]}})
    assert deployment["parameter_openapi_schema"]["properties"]["rounds"]["type"] == "integer"
    server.ask(f"deployments/{deployment['id']}/create_flow_run", parameters=given)
    worker = ["worker", "start", "--pool", "lab", "--run-once"]
    in_folder(tmp_path, "-m", "prefect", *worker, PREFECT_API_URL=server.url)
    assert [run["state_type"] for run in server.flow_runs("pooled")] == ["COMPLETED"]
    assert progsmith.load("pooled", store=tmp_path / "store").show()["solved"] == 2


@pytest.fixture
def submit(server, tmp_path):
    def submit(flow, **fields):
        return flow(**fields, workers=1, store=str(tmp_path / "store"), return_state=True)

    return submit


def test_a_form_takes_a_pasted_path_and_its_run_is_logged(
    server, submit, problems, tmp_path, monkeypatch
):
    monkeypatch.setenv("USERPROFILE" if sys.platform == "win32" else "HOME", str(tmp_path))
    state = submit(prefect_flows.learn_circuits, data="~/problems ", run="pasted ")
    assert state.name == "Completed"
    first, last = server.log(state)
    assert first.startswith("pasted: round 1") and last == "Stopped: all decided"
    assert all(file.name in server.artifact(state, "best-programs") for file in problems.iterdir())

    again = submit(prefect_flows.resume, run="pasted")
    assert again.name == "Skipped" and "no rounds left" in server.log(again)[-1]


def test_a_form_says_what_to_change(server, submit, problems, tmp_path):
    table = tmp_path / "inputs" / "sales.csv"
    table.parent.mkdir()
    table.write_text("town,sold\nOslo,3\n")
    for data in (table, table.parent):
        state = submit(prefect_flows.learn_questions, data=str(data), run="q")
        assert server.log(state) == [f"{data}: there is no questions file here."]
    state = submit(prefect_flows.learn_questions, data=str(problems), run="q")
    assert "This data is for 'learn circuits'" in state.message

    fields = {"data": str(problems), "run": "one", "strategy": "gradient", "rounds": 1}
    fields["settings"] = "gradient.examples=1"
    assert submit(prefect_flows.learn_circuits, **fields).name == "Completed"
    assert "raise the field 'rounds'" in submit(prefect_flows.learn_circuits, **fields).message


def test_a_temporary_server_has_a_password_and_a_command_without_it_is_told(
    cli, prefect_url, problems, tmp_path
):
    assert httpx.post(f"{prefect_url}/flow_runs/filter").status_code == 401
    env = {"PREFECT_API_AUTH_STRING": ""}
    message = cli("learn", problems, "--store", tmp_path, env=env, status=2).stderr
    assert "Set PREFECT_API_AUTH_STRING" in message and "401" not in message


def test_a_form_that_disagrees_with_its_run_is_refused_in_its_own_words(server, submit, tmp_path):
    fields = {"data": str(progsmith.generate("sequences", tmp_path / "s", size=60)), "run": "begun"}
    assert submit(prefect_flows.learn_derivation, **fields, rounds=1).is_completed()
    for change, cause in [
        ({"settings": "preset=paper"}, "began with preset default, not paper"),
        ({"settings": "graph.stepz=10"}, "Unknown setting 'graph.stepz'"),
        ({"settings": "program.depth = 2"}, "began with program.depth 4, not 2"),
        ({"settings": "depth"}, "The field 'settings' takes KEY=VALUE"),
        ({"rounds": -1}, "'rounds' must be a number of 0 or more"),
    ]:
        state = submit(prefect_flows.learn_derivation, **fields | change)
        assert state.is_failed() and cause in state.message and "--" not in state.message
        assert cause in server.log(state)[-1]


def test_a_saved_form_is_told_of_a_setting_that_has_gone(server, submit, problems, tmp_path):
    fields = {"data": str(problems), "run": "saved"}
    refused = submit(prefect_flows.learn_circuits, **fields, settings="gone=3")
    assert refused.is_failed() and "take it out of the field 'settings'" in refused.message

    submit(prefect_flows.learn_circuits, **fields, rounds=1)
    spec = tmp_path / "store" / "runs" / "saved" / "run.json"
    spec.write_text(json.dumps(json.loads(spec.read_text()) | {"asked": {"gone": "3"}}))
    state = submit(prefect_flows.learn_circuits, **fields, settings="gone=3")
    assert state.is_completed() and "'gone' no longer exists" in server.log(state)[0]


def test_a_search_of_sequences_tells_its_share_before_it_ends(tmp_path, prefect_url):
    data, seen = progsmith.generate("sequences", tmp_path / "data", size=200), []
    settings = {"terms.most": 0, "graph.attempts": 2, "select.max_splits": 2}
    progsmith.learn(data, workers=1, settings=settings, store=tmp_path, progress=seen.append)
    shares = [progress.share for progress in seen]
    assert shares == sorted(shares) and shares[0] > 0 and shares[-1] == 1 and len({*shares}) > 4
