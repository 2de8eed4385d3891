import runpy
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import progsmith
from progsmith.tasks.budget import Budget

distributed = pytest.importorskip("distributed")

history = runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "faults.py")["history"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, each a process with a folder of its own."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"

    def start(*words):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *words, *local]
        folder = tmp_path_factory.mktemp("dask")
        return subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)

    worker = ["worker", address, "--nthreads=1", "--no-nanny", "--memory-limit=0"]
    processes = {
        "scheduler": start("scheduler", f"--port={port}"),
        "plain": start(*worker, "--name=plain"),
        "gpu": start(*worker, "--name=gpu", "--resources=GPU=1"),
    }
    try:
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes
    finally:
        for process in processes.values():
            process.kill()
            process.wait()


def test_jobs_for_a_gpu_go_to_the_worker_that_has_one(cluster):
    from progsmith.tasks.cluster import Cluster

    jobs = [lambda: __import__("distributed").get_worker().name] * 20
    with Cluster(cluster[0], Budget()) as workers:
        assert workers.choose_device("auto") == "cuda"
        assert set(workers.run(jobs)) == {"plain", "gpu"}
        assert set(workers.run(jobs, "cuda")) == {"gpu"}
        assert set(workers.run_on("x", [lambda shared: shared + jobs[0]()] * 9, "cuda")) == {"xgpu"}


def test_several_behaviours_train_on_the_cluster_as_they_do_here(cluster, tmp_path, prefect_url):
    data = progsmith.generate("poses", tmp_path / "data", size=3000)
    settings = {"rules.windows": "mean_over_200ms", "program.refinements": 0}
    settings |= {"graph.attempts": 1, "graph.epochs": 2, "program.depth": 2}
    options = {"run": "run", "settings": settings, "device": "cpu"}
    progsmith.learn(data, store=tmp_path / "here", workers=1, **options)
    with distributed.Client(cluster[0], set_as_default=False) as client:

        def jobs_done():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        before = jobs_done()
        progsmith.learn(data, store=tmp_path / "there", cluster=cluster[0], **options)
        (fits,) = progsmith.sql("SELECT sum(searched) AS n FROM rounds", store=tmp_path / "there")
        assert jobs_done() - before >= fits["n"] > 10
    assert history(tmp_path / "there") == history(tmp_path / "here")


def test_questions_equal_the_local_run_with_a_worker_killed_midway(
    cluster, toys, learned, quick_settings, tmp_path
):
    address, processes = cluster
    killer = threading.Timer(0.5, processes["gpu"].kill)
    progsmith.learn(
        toys,
        run="toys",
        rounds=5,
        settings=quick_settings,
        cluster=address,
        device="cpu",
        store=tmp_path,
        progress=lambda progress: progress.round == 2 and killer.start(),
    )
    assert processes["gpu"].poll() is not None
    assert history(tmp_path, "toys") == history(learned, "toys")
    with pytest.raises(progsmith.InputError, match="--resources GPU=1"):
        progsmith.resume("toys", cluster=address, device="cuda", store=tmp_path)


def test_a_scheduler_that_goes_away_leaves_a_run_that_resumes(cluster, tmp_path, prefect_url):
    address, processes = cluster
    data = progsmith.generate("circuits", tmp_path / "data", size=33)  # Two rounds.
    options = {"run": "c", "store": tmp_path}
    with pytest.raises(progsmith.ProgsmithError, match=r"scheduler .* went away.* resume c"):
        stop = lambda _: processes["scheduler"].kill()  # noqa: E731
        progsmith.learn(data, cluster=address, progress=stop, **options)
    assert progsmith.resume("c", workers=1, store=tmp_path).show()["open"] == 0
