import itertools
import json
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest
from prefect.client.schemas.objects import DeploymentSchedule
from prefect.client.schemas.schedules import IntervalSchedule
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import progsmith
from progsmith.flows import deployments, missed_turns, password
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
        self.user = {"XDG_STATE_HOME": str(folder / "state"), "PREFECT_API_AUTH_STRING": ""}
        self.start(*schedule)

    def start(self, *schedule):
        self.process = self.cli.start(
            "serve", *schedule, "--port=0", "--workers=1", "--store", self.store,
            env=self.user | {"PREFECT_API_URL": ""},
        )  # fmt: skip
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()
        told = next(line for line in self.process.stderr if line.startswith("Log in"))
        self.password_file = Path(told.partition("the password in ")[2].strip())
        self.password = self.password_file.read_text()

    def send(self, method, path, body=None):
        login, url = tuple(self.password.split(":")), f"{self.url}/api/{path}"
        return httpx.request(method, url, json=body, auth=login, timeout=60).raise_for_status()

    def ask(self, path, **query):
        return self.send("POST", path, query).json()

    def stop(self, how):
        children = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(how)
        output, errors = self.process.communicate(timeout=90)
        assert self.password not in output + errors and "Traceback" not in errors, errors
        alive = psutil.wait_procs(children, timeout=10)[1]
        assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []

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
    served.stop(signal.SIGINT)
    assert served.process.returncode == 0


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
    page.goto(served.url)
    page.get_by_placeholder("admin:pass").fill(served.password)
    page.get_by_role("button", name="Login").click()
    page.wait_for_url("**/dashboard**")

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


@pytest.mark.parametrize("guess", [None, "admin:", "admin:guess"])
def test_a_request_without_the_password_is_refused(served, guess):
    login = guess and tuple(guess.split(":"))
    assert httpx.post(f"{served.url}/api/deployments/filter", auth=login).status_code == 401
    for path in ("events/in", "events/out", "logs/out"):
        address = f"{served.url.replace('http', 'ws')}/api/{path}"
        with (
            pytest.raises((ConnectionClosed, InvalidStatus)),
            connect(address, subprotocols=guess and ["prefect"], proxy=None) as socket,
        ):
            socket.send(json.dumps({"type": "auth", "token": guess}))
            socket.recv(timeout=60)


def test_the_password_is_its_owners_alone(served):
    for path in (served.password_file, served.store / "prefect"):
        assert path.stat().st_mode & 0o077 == 0
    server = psutil.Process(served.process.pid)
    assert all(served.password not in str(p.cmdline()) for p in [server, *server.children()])
    records = [file for file in (served.store / "prefect").iterdir() if file.is_file()]
    assert records and all(served.password.encode() not in file.read_bytes() for file in records)


def test_a_command_finds_the_password_and_sends_it_to_no_other_server(
    served, cli, tmp_path, prefect_url, monkeypatch
):
    env = served.user | {"PREFECT_API_URL": f"{served.url}/api"}
    problems = progsmith.generate("circuits", tmp_path / "problems", size=1)
    cli("learn", problems, "--run=joined", "--workers=1", "--store", tmp_path / "store", env=env)
    joined = {"name": {"any_": ["joined"]}}
    until(lambda: served.ask("task_runs/filter", flow_runs=joined), 30)  # These go by websocket.

    monkeypatch.setenv("XDG_STATE_HOME", served.user["XDG_STATE_HOME"])
    assert password.login_at(prefect_url) == {}
    assert password.login_at(f"{served.url}/api")[password.FOR_CLIENT] == served.password
    monkeypatch.setenv(password.FOR_SERVER, "me:chosen")
    assert password.login_at(f"{served.url}/api")[password.FOR_CLIENT] == "me:chosen"


@pytest.mark.parametrize(
    ("how", "form"), [("SIGINT", "learn behaviours"), ("SIGKILL", "learn questions")]
)
def test_a_turn_that_was_missed_runs_once_and_says_which_fields_it_lacks(served, how, form):
    """The schedule has three turns in all, while `serve` is down."""
    due = datetime.now(UTC) + timedelta(seconds=15)
    rule = f"DTSTART:{due:%Y%m%dT%H%M%S}\nRRULE:FREQ=SECONDLY;COUNT=3"
    path = f"deployments/{served.deployment(form)}/schedules"
    served.send("POST", path, [{"schedule": {"rrule": rule, "timezone": "UTC"}}])
    # The scheduler looks at once only at a deployment that has itself changed.
    served.send("PATCH", path.removesuffix("/schedules"), {"description": "Changed."})
    until(lambda: served.turns(form, "SCHEDULED"), 14)
    before = served.password
    served.stop(signal.Signals[how])
    until(lambda: datetime.now(UTC) > due + timedelta(seconds=3))
    served.start()
    assert served.password == before
    [turn] = until(lambda: served.turns(form, "FAILED", "CRASHED"))
    assert served.turns(form, "SCHEDULED", "PENDING", "RUNNING") == []
    [line] = served.ask("logs/filter", logs={"flow_run_id": {"any_": [turn["id"]]}})
    assert "missed" in turn["tags"] and "Fill in 'data' and 'run'" in line["message"]


def test_an_interval_keeps_its_times_when_serve_starts_again():
    [first], [second] = (deployments.schedules(None, 86_400) for _ in range(2))
    times = IntervalSchedule(interval=first.interval, anchor_date=datetime(2020, 1, 1, tzinfo=UTC))
    saved = SimpleNamespace(schedules=[DeploymentSchedule(schedule=times, slug=first.slug)])
    assert missed_turns.in_step(second, saved).anchor_date == times.anchor_date


def test_after_a_kill_schedules_and_parameters_remain_and_the_dead_run_has_crashed(served):
    circuits = f"deployments/{served.deployment('learn circuits')}"
    saved = served.read("learn circuits")["parameters"] | {"data": str(served.data), "run": "timed"}
    served.send("PATCH", circuits, {"parameters": saved})
    endless = {"run": "doomed", "strategy": "gradient", "rounds": 9999}
    doomed = served.ask(f"{circuits}/create_flow_run", parameters=endless)["id"]
    until(lambda: served.run("doomed"))
    soon = (datetime.now(UTC) + timedelta(seconds=15)).isoformat()
    schedule = {"schedule": {"interval": 15, "anchor_date": soon}}
    served.send("POST", f"{circuits}/schedules", [schedule])
    until(lambda: served.turns("learn circuits", "SCHEDULED"))

    served.stop(signal.SIGKILL)
    served.start()
    assert [run["id"] for run in served.turns("learn circuits", "CRASHED")] == [doomed]
    after = served.read("learn circuits")
    assert after["parameters"] == saved and [each["active"] for each in after["schedules"]] == [
        True
    ]
    until(lambda: served.run("timed").get("status") == "finished")
    served.send("DELETE", f"{circuits}/schedules/{after['schedules'][0]['id']}")
    assert len(served.turns("learn behaviours", "SCHEDULED", "FAILED")) <= 1


def test_a_second_store_keeps_deployments_of_its_own_and_schedules_a_review(served, cli, tmp_path):
    env, out = served.user | {"PREFECT_API_URL": f"{served.url}/api"}, tmp_path / "out.html"
    (tmp_path / "a.csv").write_text("sales\n1200\n34\n")
    review = tmp_path / "a.review.toml"
    review.write_text("input = 'a.csv'\n[[item]]\nprogram = 'sum(numbers[\"sales\"], all)'")
    other = cli.start("serve", review, "--interval=3", "--out", out, "--store", tmp_path, env=env)
    try:
        assert other.stdout.readline().strip() == served.url
        found = served.ask("deployments/filter", flows={"name": {"any_": ["resume"]}})
        until(lambda: served.turns("scheduled a.review", "COMPLETED"))
        assert "1,234" in out.read_text("utf-8")
    finally:
        other.kill()
        other.communicate()
    assert {each["parameters"]["store"] for each in found} == {str(served.store), str(tmp_path)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"interval": 60}, "needs both"),
        ({"run": "toys"}, "needs both"),
        ({"data": True, "interval": 60, "out": "a.html"}, "A scheduled review needs both"),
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
