from functools import partial

import numpy as np
import pytest

from progsmith.search.questions.answering.calibration import calibrated, fit, reliability

RAW = [1e-9, 0.01, 0.3, 0.5, 0.9, 0.999, 1]
DISTORTIONS = {
    "too sure": lambda chances: chances**4 / (chances**4 + (1 - chances) ** 4),
    "too unsure": lambda chances: chances**3,
    "uninformed": lambda chances: np.random.default_rng(1).beta(0.3, 0.3, len(chances)),
}


def fitted(raw, right):
    return partial(calibrated, fit(raw, right))


@pytest.mark.parametrize("distortion", DISTORTIONS)
def test_confidence_matches_accuracy_in_each_tenth_of_new_answers(distortion):
    rng = np.random.default_rng(0)
    chances = rng.beta(1.2, 0.8, 8000)
    raw, right = DISTORTIONS[distortion](chances), rng.random(len(chances)) < chances
    calibrate = fitted(raw[:2000], right[:2000])
    tenths = reliability([*map(calibrate, raw[2000:])], chances[2000:])["by_confidence"]
    assert max(abs(tenth["confidence"] - tenth["accuracy"]) for tenth in tenths) < 0.05


def test_few_examples_change_little():
    assert [*map(fitted([], []), RAW)] == pytest.approx(RAW, abs=1e-6)
    assert [*map(fitted([0.6, 0.9], [True, True]), RAW)] == pytest.approx(RAW, abs=0.15)


def test_the_ranking_is_kept_whatever_the_data():
    calibrate = fitted([0.1, 0.9] * 500, [True, False] * 500)
    assert (np.diff([*map(calibrate, [0, *RAW])]) > 0).all()


def test_sure_answers_that_are_all_right_do_not_vouch_for_a_guess():
    assert fitted([0.95] * 1000, [True] * 1000)(0.01) < 0.1
