import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import progsmith
from progsmith.common import activity
from progsmith.common.process import collect_seldom
from progsmith.flows import connection, server
from progsmith.jobs.registry import open_store
from progsmith.languages.dataset import read_data
from progsmith.languages.scenes.language import language as scenes
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import find_schema

collect_seldom()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ.pop("PREFECT_API_URL", None)
os.environ.pop("PREFECT_SERVER_API_AUTH_STRING", None)
os.environ.pop("PROGSMITH_STORE", None)
# Tests share the cores, and torch's threads would spin while waiting for one that has none.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"


def pytest_configure(config):
    """Start one server for each process that runs tests, before any of them imports Prefect."""
    if not config.getoption("numprocesses"):
        connection.own_process()
        with connection.preparing():
            os.environ["PREFECT_API_AUTH_STRING"] = server.temporary_server().password


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep together a file's tests, and all that need `learned`, so fixtures are made once.

    A test of a whole flow is slow, as is any other that needs the server.
    """
    for item in items:
        if "prefect_url" in item.fixturenames or item.nodeid.startswith("tests/flows/"):
            item.add_marker(pytest.mark.slow)
        group = "learned" if "learned" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def prefect_url():
    return server.temporary_server().wait(lambda: None)


@pytest.fixture(scope="session")
def prefect_login():
    """For httpx's `auth`."""
    return tuple(server.temporary_server().password.split(":"))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def postgres_url():
    """A private server. `database_copies` makes databases on it."""
    from database_copies import postgres_programs, postgres_server

    if postgres_programs() is None:
        pytest.skip("PostgreSQL is not installed")
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    """Chromium, from the PATH."""
    from playwright.sync_api import sync_playwright

    names = ["chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    quiet.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)


class Command:
    """Runs `progsmith` in a process of its own, as users do."""

    def __init__(self, prefect_url):
        self.environment = {"PREFECT_API_URL": prefect_url}

    def start(self, *words, env=None, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "progsmith", *map(str, words)],
            env=os.environ | self.environment | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )

    def __call__(self, *words, status=0, **options):
        process = self.start(*words, **options)
        stdout, stderr = process.communicate(timeout=600)
        assert "Traceback" not in stderr, stderr
        assert process.returncode == status, stderr
        stderr = re.sub(f"(?m)^{activity.PREFIX}.*\n", "", stderr)  # A slow machine has more.
        return subprocess.CompletedProcess(words, status, stdout, stderr)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)


@pytest.fixture(scope="session")
def cli(prefect_url):
    return Command(prefect_url)


@pytest.fixture(scope="session")
def toys(tmp_path_factory):
    """A folder of generated scene questions."""
    return progsmith.generate("scenes", tmp_path_factory.mktemp("toys"), size=900, seed=1)


@pytest.fixture(scope="session")
def toy_data(toys):
    return read_data(scenes, toys, need_answers=True)


@pytest.fixture(scope="session")
def library(toy_data):
    return scene_library(find_schema(toy_data.inputs.values()))


@pytest.fixture(scope="session")
def graders(toy_data):
    return scenes.fast_grader(find_schema(toy_data.inputs.values()), toy_data.inputs)


@pytest.fixture(scope="session")
def random_program(library):
    def grow(rng, parent=0, slot=0, depth=0):
        options = library.accepts[parent, slot].nonzero()[0].tolist()
        leaves = [module for module in options if not library.arity[module]]
        branching = [module for module in options if "filter" not in library.names[module]]
        if leaves and rng.random() < depth / 8:
            options = leaves
        elif rng.random() < 0.3:
            options = branching
        module = rng.choice(options)
        children = (grow(rng, module, at, depth + 1) for at in range(library.arity[module]))
        return sum(children, (module,))

    return grow


@pytest.fixture(scope="session")
def quick_settings():
    """Small rounds with the network, the graph search and the embedding model all at work."""
    return {"pools.batch": 128, "predictor.width": 32, "validation.size": 60, "graph.steps": 8}


@pytest.fixture(scope="session")
def learned(tmp_path_factory, toys, quick_settings, prefect_url):
    """A store with the run "toys", of five unbroken rounds. Tests must not change it."""
    store = tmp_path_factory.mktemp("learned")
    progsmith.learn(toys, run="toys", rounds=5, workers=2, settings=quick_settings, store=store)
    return store


@pytest.fixture
def store(learned, tmp_path):
    """A copy of that store, in a folder with an awkward name."""
    return shutil.copytree(learned, tmp_path / "it's a [copy] x=1")


@pytest.fixture
def data(toys, tmp_path):
    """A copy of the toys, to change."""
    return shutil.copytree(toys, tmp_path / "data")


@pytest.fixture(scope="session")
def check_worked_queries():
    """Runs the queries under one heading of docs/queries.md. Each must find rows."""
    page = (Path(__file__).parents[1] / "docs" / "queries.md").read_text(encoding="utf-8")

    def check(heading, store):
        section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        queries = re.findall(r"```sql\n(.*?)```", section, re.DOTALL)
        assert queries
        for query in queries:
            assert progsmith.sql(query, store=store), query

    return check


# Copies the store before each change to the disk. A copy is what a kill at that moment leaves.
EVERY_MOMENT = """
import shutil, sys
import progsmith
from progsmith.jobs.registry import open_store
from progsmith.store.writer import create_run

store, out, action = sys.argv[1:]
moments, copying = 0, False

def copy(event, arguments):
    global moments, copying
    changes = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir")
    if not copying and (changes or (event == "open" and "w" in str(arguments[1]))):
        moments, copying = moments + 1, True
        shutil.copytree(store, f"{out}/{moments:03}")
        copying = False

sys.addaudithook(copy)
exec(action)
"""


@pytest.fixture(scope="session")
def kills():
    """Runs Python on a store, and returns the store as a kill at each moment would leave it."""

    def run(store, action):
        out = store.with_name("kills")
        subprocess.run([sys.executable, "-c", EVERY_MOMENT, store, out, action], check=True)
        return [open_store(path) for path in sorted(out.iterdir())]

    return run


@pytest.fixture
def make_database(request, tmp_path, monkeypatch):
    """Makes a SQLite file from a script and, if asked, copies it. Returns where that is."""
    monkeypatch.setattr("progsmith.data.databases.cache._folder", lambda: tmp_path / "cache")

    def make(script, kind="sqlite", name="shop"):
        file = tmp_path / f"{name}.sqlite"
        with contextlib.closing(sqlite3.connect(file)) as connection:
            connection.executescript(f"PRAGMA synchronous = off; {script}")
        if kind == "sqlite":
            return file
        from database_copies import copy_to_duckdb, copy_to_postgres

        if kind == "duckdb":
            return copy_to_duckdb(file, file.with_suffix(".duckdb"))
        return copy_to_postgres(file, request.getfixturevalue("postgres_url"))

    return make
