import numpy as np
import pytest

from progsmith.languages.poses.splits import LabelledFrames, folds, split


def material(*bouts, frames=2000, margin=20):
    positive = np.zeros(frames, bool)
    for start in bouts:
        positive[start : start + 30] = True
    return LabelledFrames(np.ones(frames, bool), positive, margin)


@pytest.mark.parametrize("number", range(5))
def test_whole_recordings_are_held_out_with_the_behaviour_on_both_sides(number):
    materials = [material(), material(50), material(), material(), material(9, 99), material()]
    train, valid, method = split(materials, 0.3, number)
    assert method == "recordings"
    assert all(a.all() != b.all() and a.any() != b.any() for a, b in zip(train, valid, strict=True))
    assert valid[1].all() != valid[4].all()


@pytest.mark.parametrize("others", [0, 3])
def test_the_only_recording_with_the_behaviour_is_cut_into_blocks_that_do_not_touch(others):
    own = material(100, 700, 1300, 1900)
    train, valid, method = split([own, *[material()] * others], 0.3)
    assert method == "blocks of time"
    apart = np.abs(np.flatnonzero(train[0])[:, None] - np.flatnonzero(valid[0]))
    assert apart.min() == own.margin + 1
    assert (own.positive & train[0]).any() and (own.positive & valid[0]).any()
    assert valid[0].mean() == pytest.approx(0.3)


@pytest.mark.parametrize("bouts", [[(100, 700, 1300, 1900)], [(50,), (), (9, 99), (), (70,), ()]])
def test_folds_hold_each_frame_out_once_and_the_last_trains_on_all(bouts):
    materials = [material(*own) for own in bouts]
    *splits, refit = folds(materials, 0.3)
    assert (np.sum([own.valid for own in splits], axis=0) == 1).all() and len(splits) == 3
    assert np.all(refit.train) and not np.any(refit.valid)
    positive = np.array([own.positive for own in materials])
    for train, valid, _ in splits:
        assert (positive & train).any() and (positive & valid).any()
        assert not (np.roll(train, 20, axis=1) & valid)[:, 20:].any()


def test_a_single_bout_cannot_be_cross_validated():
    [refit] = folds([material(100), material()], 0.3)
    assert np.all(refit.train)
