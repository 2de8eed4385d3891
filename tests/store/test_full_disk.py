"""A real limit on the size of files stands for a disk that is full."""

import pytest

import progsmith

resource = pytest.importorskip("resource", reason="needs a limit on file size")


def test_each_command_ends_in_one_error_and_the_run_goes_on(cli, tmp_path, monkeypatch):
    data, store = progsmith.generate("circuits", tmp_path / "data", size=2), tmp_path / "store"

    def on_a_full_disk(*words):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        env = {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would leave its cache files cut short.
        message = cli(*words, "--store", store, status=1, env=env, preexec_fn=limit).stderr
        assert message.startswith("Error: ") and message.count("\n") == 1
        assert not list(tmp_path.rglob(".draft*"))
        return message

    assert "Cannot write to the store" in on_a_full_disk("learn", data, "--run", "c")
    assert progsmith.runs(store) == []

    monkeypatch.setattr("progsmith.search.circuits.state.BATCH", 1)
    progsmith.learn(data, run="c", rounds=1, workers=1, store=store)
    message = on_a_full_disk("resume", "c", "--rounds", 2, "--workers", 1)
    assert "Cannot write to the store" in message and "progsmith resume c" in message
    assert "Cannot write to the store" in on_a_full_disk("compact")
    assert "the snapshot failed" in on_a_full_disk("snapshot", "--out", tmp_path / "all.duckdb")
    assert [(run["status"], run["rounds"]) for run in progsmith.runs(store)] == [("failed", 1)]

    assert progsmith.resume("c", workers=1, store=store).show()["open"] == 0
