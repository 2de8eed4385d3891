import numpy as np
import pytest

from progsmith.search.questions.answering.calibration import fit_calibrations, with_calibrations
from progsmith.search.questions.answering.doubts import Signs
from progsmith.search.questions.answering.voting import Outcome

NOUN, FILLER, NAME, STRANGE = np.random.default_rng(0).standard_normal((4, 32)).astype(np.float16)
FINE = Signs(
    np.array([FILLER, NOUN, FILLER]),
    placed=np.array([0.0, 1, 0]),
    offered=np.array([0.0, 1, 0]),
    passed_over=np.zeros(3),
    is_rare=np.zeros(3, bool),
    guessed=0.0,
    names=[NAME],
    is_empty=False,
)
LACKING = FINE._replace(placed=np.zeros(3), offered=np.zeros(3))


def outcome(signs, is_right=False):
    return Outcome((1,), 0.9, source="prior", signs=signs, is_right=is_right)


@pytest.fixture(scope="module")
def calibrations():
    held_out = [outcome(FINE, at % 10 > 0) for at in range(200)] + [outcome(LACKING)] * 30
    return fit_calibrations(held_out)


def test_a_word_that_needs_a_name_is_told_from_one_that_does_not(calibrations):
    fine, lacking = (with_calibrations(outcome(signs), calibrations) for signs in (FINE, LACKING))
    assert fine.confidence > 0.85 and fine.unplaced == ()
    assert lacking.confidence < 0.2 and lacking.unplaced == (1,)


@pytest.mark.parametrize(
    "change",
    [
        {"placed": np.zeros(3)},
        {"passed_over": np.array([1.0, 0, 0])},
        {"is_rare": np.array([True, False, False])},
        {"guessed": 1.0},
        {"names": [STRANGE]},
        {"is_empty": True},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_doubt_lowers_the_confidence_though_none_was_met(calibrations, change):
    fine, doubted = (outcome(signs) for signs in (FINE, FINE._replace(**change)))
    confidences = [with_calibrations(found, calibrations).confidence for found in (fine, doubted)]
    assert confidences[1] < confidences[0] - 0.01
