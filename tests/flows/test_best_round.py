import json

import numpy as np
import pytest

import progsmith
from progsmith.jobs.registry import open_store

SETTINGS = {"neighbour.enabled": False, "pools.batch": 64, "predictor.width": 32, "graph.steps": 4}


@pytest.fixture
def misleading(tmp_path):
    """Validation wants each question's opposite, so it gets worse as the run gets better."""
    train, valid = (
        progsmith.generate("scenes", tmp_path / name, size=300, seed=seed)
        for seed, name in enumerate(["train", "valid"])
    )
    rows = map(json.loads, (valid / "questions.jsonl").read_text().splitlines())
    opposite = {"yes": "no", "no": "yes"}
    wrong = [row | {"answer": opposite[row["answer"]]} for row in rows if row["answer"] in opposite]
    (valid / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in wrong))
    return train, valid


def test_a_run_answers_by_its_best_round_and_learns_on_from_its_last(
    misleading, tmp_path, prefect_url
):
    (train, valid), here = misleading, {"store": tmp_path / "store", "workers": 1}
    store, options = here["store"], here | {"valid": valid, "settings": SETTINGS}
    run = progsmith.learn(train, run="whole", rounds=4, **options)
    scores = [row["validation"] for row in progsmith.sql("FROM rounds ORDER BY round", store=store)]
    best = max(range(4), key=lambda at: (scores[at], at)) + 1
    assert best < 4, scores
    assert (run.show()["best_round"], run.show()["validation"]) == (best, max(scores))
    assert progsmith.runs(store)[0]["validation"] == max(scores)

    answers = progsmith.learn(train, run="cut", rounds=best, **options).predict(valid)
    asked = {row["question"] for row in progsmith.sql("FROM questions", store=store)}
    lines = (valid / "questions.jsonl").read_text().splitlines()
    new = [at for at, line in enumerate(lines) if json.loads(line)["question"] not in asked]
    progsmith.compact(store=store)
    given = progsmith.load("whole", store=store).predict(valid)
    assert new and [given[at] for at in new] == [answers[at] for at in new]

    for name in ("whole", "cut"):
        progsmith.learn(train, run=f"from {name}", start_from=name, rounds=0, **options)
    np.testing.assert_equal(
        *(open_store(store).run(f"from {n}").weights() for n in ("whole", "cut"))
    )
    progsmith.resume("cut", rounds=4, **here)
    np.testing.assert_equal(*(open_store(store).run(n).weights() for n in ("whole", "cut")))

    run.pin("Count the pointy things.", "count(filter_shape[cone](scene))")
    assert progsmith.resume("whole", rounds=5, **here).show()["best_round"] == 5
