"""A number for each series, through the estimator and through a run."""

import runpy

import numpy as np
import pytest
from sklearn.metrics import r2_score

import progsmith
from progsmith import InputError, SequenceRegressor


def waves(size, seed):
    """The target grows with the size of a rhythm, and with a trend."""
    rng, times = np.random.default_rng(seed), np.arange(60)
    size_of, trend, phase = rng.uniform(0, [[2], [0.1], [6]], (3, size))[..., None]
    frames = size_of * np.sin(times * 0.8 + phase) + trend * times + rng.normal(0, 0.1, (size, 60))
    return frames[..., None], 5000 + 30 * size_of[:, 0] - 400 * trend[:, 0]


def test_the_program_is_in_the_targets_units_and_every_row_exports_alike(tmp_path):
    model, (frames, numbers) = SequenceRegressor().fit(*waves(120, 0)), waves(200, 1)
    score = model.score(frames, numbers)
    assert score == r2_score(numbers, model.predict(frames)) > 0.98
    assert model.validation_["validation"] == pytest.approx(score, abs=0.02)
    for row in model.table_:
        model.export(tmp_path / "model.py", rules=row["rules"])
        exported = runpy.run_path(str(tmp_path / "model.py"))["predict"](frames)
        assert exported == pytest.approx(model.predict(frames, rules=row["rules"]))
    evidence = [sum(term["evidence"] for term in row) for row in model.explain(frames, rules=12)]
    assert np.ptp(model.predict(frames, rules=12) - evidence) < 1e-6


def test_a_product_that_no_sum_can_say_is_found():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(700, 3))
    frames, numbers = (
        levels[:, None] + rng.normal(0, 0.1, (700, 8, 3)),
        9 * levels[:, 0] * levels[:, 2],
    )
    model = SequenceRegressor(settings={"graph.attempts": 1, "data.folds": 1}).fit(
        frames[:400], numbers[:400]
    )
    assert model.program_.startswith("rescale[")
    assert model.score(frames[400:], numbers[400:]) > 0.95


@pytest.mark.slow
def test_a_stamped_regression_file_is_learned_and_new_series_may_have_another_rate(
    tmp_path, prefect_url
):
    for name, seed, repeats in (("TRAIN", 0, 1), ("TEST", 1, 2)):
        lines, (frames, numbers) = (
            ["@timeStamps true", "@targetLabel true", "@data"],
            waves(80, seed),
        )
        times = np.arange(0, 59.1, 1 / repeats)
        for series, number in zip(frames[..., 0], numbers, strict=True):
            pairs = zip(times, np.interp(times, np.arange(60), series), strict=True)
            lines.append(",".join(f"({time},{value})" for time, value in pairs) + f":{number}")
        (tmp_path / f"Waves_{name}.ts").write_text("\n".join(lines))
    store = tmp_path / "store"
    run = progsmith.learn(tmp_path, run="waves", store=store)
    found = run.evaluate(tmp_path)
    assert found["r2"] == r2_score(numbers, [row["prediction"] for row in run.predict(tmp_path)])
    assert found["r2"] > 0.97 and found["mae"] < found["rmse"] < 4
    assert run.show()["metric"] == "R²"
    assert "Highest third" in progsmith.report("waves", tmp_path / "r.html", store=store).read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("numbers", "options", "message"),
    [
        (["a", "b"] * 4, {}, "expected numbers"),
        ([3.5] * 8, {}, "every label is 3.5"),
        (range(8), {"strategy": "lstm"}, "learns classes"),
        (range(8), {"settings": {"data.class_weights": "1,2"}}, "is for classes"),
    ],
)
def test_what_cannot_be_regressed_is_refused(numbers, options, message):
    with pytest.raises(InputError, match=message):
        SequenceRegressor(**options).fit(waves(8, 0)[0], list(numbers))
