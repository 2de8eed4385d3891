import itertools
import json
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest

import progsmith
from progsmith.languages.circuits.generator import problem_text

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")

MARKUP = "[x](y) __b__ <img src=x>"


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(1)
    return found


class Served:
    """`progsmith serve`, with a long search on a schedule, and a problem that has no solution."""

    def __init__(self, cli, folder):
        self.data, self.store = folder / "data", folder / "store"
        self.data.mkdir()
        negation = problem_text(
            "a", ("not", "a"), {"S": ["a", ("and", "S", "S"), ("or", "S", "S")]}
        )
        (self.data / f"{MARKUP}.sl").write_text(negation)
        mice = progsmith.generate("sequences", folder / "mice", size=100)
        schedule = [mice, "--run=nightly", "--interval=5", "--time=10", "--set=graph.attempts=999"]
        schedule += [f"--set={phase}.epochs=100" for phase in ("graph", "program")]
        self.cli = cli
        self.start(*schedule)

    def start(self, *schedule):
        self.process = self.cli.start(
            "serve", *schedule, "--port=0", "--workers=1", "--store", self.store,
            env={"PREFECT_API_URL": ""},
        )  # fmt: skip
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()

    def ask(self, path, **query):
        return (
            httpx.post(f"{self.url}/api/{path}", json=query, timeout=60).raise_for_status().json()
        )

    def read(self, name):
        return self.ask("deployments/filter", deployments={"name": {"any_": [name]}})[0]

    def deployment(self, name):
        return self.read(name)["id"]

    def turns(self, deployment, *states):
        wanted = {"state": {"type": {"any_": states}}}
        by = {"name": {"any_": [deployment]}}
        return self.ask("flow_runs/filter", flow_runs=wanted, deployments=by, sort="START_TIME_ASC")

    def run(self, name):
        return next((run for run in progsmith.runs(self.store) if run["run"] == name), {})


@pytest.fixture(scope="module")
def served(cli, tmp_path_factory):
    served = Served(cli, tmp_path_factory.mktemp("served"))
    yield served
    children = psutil.Process(served.process.pid).children(recursive=True)
    served.process.send_signal(signal.SIGINT)
    _, errors = served.process.communicate(timeout=90)
    assert served.process.returncode == 0 and "Traceback" not in errors, errors
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_a_schedule_fires_twice_and_the_run_advances_without_overlap(served):
    def rounds_after(turn):
        by = {"key": {"any_": ["pools"]}, "flow_run_id": {"any_": [turn["id"]]}}
        return json.loads(served.ask("artifacts/filter", artifacts=by)[0]["data"])[:1]

    def advanced_twice():
        turns = served.turns("scheduled nightly", "COMPLETED")
        return len({row["round"] for turn in turns for row in rounds_after(turn)}) >= 2

    try:
        until(advanced_twice)
    finally:
        served.ask(f"deployments/{served.deployment('scheduled nightly')}/pause_deployment")
    turns = served.turns("scheduled nightly", "COMPLETED")
    assert all(a["end_time"] <= b["start_time"] for a, b in itertools.pairwise(turns))
    assert served.turns("scheduled nightly", "CANCELLED"), "no turn fell due during another"
    assert [run["run"] for run in progsmith.runs(served.store)] == ["nightly"]


def test_a_run_is_started_watched_cancelled_and_resumed_in_the_browser(served, browser):
    page = browser.new_page()
    page.set_default_timeout(120_000)
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def submit(deployment, **fields):
        page.goto(f"{served.url}/v2/deployments/deployment/{served.deployment(deployment)}/run")
        for name, value in fields.items():
            if name == "strategy":
                page.get_by_role("button", name="Select strategy").click()
                page.get_by_role("option", name=value).click()
            else:
                page.get_by_label(re.compile(rf"^{name}( ?\(Optional\))?$")).fill(value)
        with page.expect_response("**/create_flow_run") as reply:
            page.get_by_role("button", name="Submit").click()
        assert reply.value.ok, reply.value.text()

    fields = {"data": str(served.data), "run": "mine", "strategy": "gradient", "rounds": "9999"}
    submit("learn circuits", **fields, settings="gradient.examples=4096")
    until(lambda: served.run("mine").get("rounds"))
    for process in psutil.Process(served.process.pid).children(recursive=True):
        if "loky" in str(process.cmdline()):
            process.nice(19)  # The browser and the server come first.
    (flow_run,) = served.turns("learn circuits", "RUNNING")
    page.goto(f"{served.url}/v2/runs/flow-run/{flow_run['id']}?tab=TaskRuns")
    page.get_by_text(re.compile(r"round \d+: propose")).first.wait_for()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("Pools and score").wait_for()
    page.get_by_text("Share of the budget").wait_for()
    page.get_by_text("Best programs").click()
    page.get_by_text(f"{MARKUP}.sl").first.wait_for()

    page.go_back()
    page.get_by_role("tab", name="Logs").click()
    page.get_by_text("mine: round 1,").wait_for()
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Cancel").click()
    with page.expect_response("**/set_state") as reply:
        page.get_by_role("button", name="Cancel Flow Run").click()
    assert reply.value.ok, reply.value.text()
    page.goto("about:blank")
    until(lambda: served.turns("learn circuits", "CANCELLED"))
    stopped = until(lambda: (run := served.run("mine"))["status"] != "running" and run)
    assert (stopped["status"], stopped["stop_reason"]) == ("interrupted", "cancelled")

    submit("resume", run="mine", rounds=str(stopped["rounds"] + 2))
    until(lambda: served.turns("resume", "COMPLETED"))
    assert served.run("mine")["rounds"] == stopped["rounds"] + 2
    assert [url for url in requests if url.startswith("http") and served.url not in url] == []


def test_requests_that_collide_in_the_database_are_not_refused(served):
    later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2999-01-01T00:00:00Z"}}
    path = f"deployments/{served.deployment('resume')}/create_flow_run"
    with ThreadPoolExecutor(4) as pool:
        made = pool.map(
            lambda n: served.ask(path, parameters={"run": f"{n}"}, state=later), range(24)
        )
        assert [run["parameters"]["run"] for run in made] == [f"{n}" for n in range(24)]


def test_only_pages_from_the_server_itself_may_use_it(served):
    assert httpx.get(f"{served.url}/api/health", headers={"Host": "x.example"}).status_code == 400
    reply = httpx.get(f"{served.url}/api/health", headers={"Origin": "http://x.example"})
    assert "access-control-allow-origin" not in reply.headers


def test_after_a_kill_schedules_and_parameters_remain_and_the_dead_run_has_crashed(served):
    circuits = f"deployments/{served.deployment('learn circuits')}"
    saved = served.read("learn circuits")["parameters"] | {"data": str(served.data), "run": "timed"}
    httpx.patch(f"{served.url}/api/{circuits}", json={"parameters": saved}).raise_for_status()
    endless = {"run": "doomed", "strategy": "gradient", "rounds": 9999}
    doomed = served.ask(f"{circuits}/create_flow_run", parameters=endless)["id"]
    until(lambda: served.run("doomed"))
    soon = (datetime.now(UTC) + timedelta(seconds=15)).isoformat()
    schedule = {"schedule": {"interval": 15, "anchor_date": soon}}
    httpx.post(f"{served.url}/api/{circuits}/schedules", json=[schedule]).raise_for_status()
    until(lambda: served.turns("learn circuits", "SCHEDULED"))

    children = psutil.Process(served.process.pid).children(recursive=True)
    served.process.kill()
    served.process.communicate()
    psutil.wait_procs(children, timeout=10)
    served.start()
    assert [run["id"] for run in served.turns("learn circuits", "CRASHED")] == [doomed]
    after = served.read("learn circuits")
    assert after["parameters"] == saved and [each["active"] for each in after["schedules"]] == [
        True
    ]
    until(lambda: served.run("timed").get("status") == "finished")
    httpx.delete(f"{served.url}/api/{circuits}/schedules/{after['schedules'][0]['id']}")


def test_a_second_store_on_the_server_keeps_deployments_of_its_own(served, cli, tmp_path):
    other = cli.start("serve", "--store", tmp_path, env={"PREFECT_API_URL": f"{served.url}/api"})
    try:
        assert other.stdout.readline().strip() == served.url
        found = served.ask("deployments/filter", flows={"name": {"any_": ["resume"]}})
    finally:
        other.kill()
        other.communicate()
    assert {each["parameters"]["store"] for each in found} == {str(served.store), str(tmp_path)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"interval": 60}, "needs both"),
        ({"run": "toys"}, "needs both"),
        ({"run": "tojs", "interval": 60}, "Did you mean 'toys'"),
        ({"run": "toys", "cron": "at two"}, "not a cron schedule"),
        ({"data": True, "run": "../up", "interval": 60}, "cannot name a run"),
        ({"data": True, "run": "toys", "interval": 60, "seed": 4}, "began with seed 0, not 4"),
    ],
)
def test_a_schedule_that_could_never_work_is_refused_at_once(
    learned, toys, prefect_url, monkeypatch, arguments, message
):
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    arguments = arguments | ({"data": toys} if "data" in arguments else {})
    with pytest.raises(progsmith.InputError, match=message):
        progsmith.serve(store=learned, **arguments)


def test_a_seed_of_zero_is_a_choice_like_any_other(store, toys, prefect_url, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    spec = store / "runs" / "toys" / "run.json"
    spec.write_text(spec.read_text().replace('"seed": 0', '"seed": 4'))
    with pytest.raises(progsmith.InputError, match="began with seed 4, not 0"):
        progsmith.serve(toys, run="toys", interval=60, seed=0, store=store)
