import numpy as np
import pytest

from progsmith.languages.poses.learning.splits import LabelledFrames, folds


def material(*bouts, frames=2000, margin=20):
    positive = np.zeros(frames, bool)
    for start in bouts:
        positive[start : start + 30] = True
    return LabelledFrames(np.ones(frames, bool), positive, margin)


def test_whole_recordings_are_held_out_and_those_with_the_behaviour_fall_in_different_folds():
    materials = [material(), material(50), material(), material(), material(9, 99), material()]
    for train, valid, method in folds(materials, 0.5)[:-1]:
        assert method == "2 folds of recordings"
        sides = zip(train, valid, strict=True)
        assert all(a.all() != b.all() and a.any() != b.any() for a, b in sides)
        assert valid[1].all() != valid[4].all()


@pytest.mark.parametrize("others", [0, 3])
def test_the_only_recording_with_the_behaviour_is_cut_into_blocks_that_do_not_touch(others):
    shown = material(100, 700, 1300, 1900)
    *splits, _ = folds([shown, *[material()] * others], 0.3)
    assert [split.method for split in splits] == ["3 folds of time"] * 3
    for train, valid, _ in splits:
        apart = np.abs(np.flatnonzero(train[0])[:, None] - np.flatnonzero(valid[0]))
        assert apart.min() == shown.margin + 1
        assert (shown.positive & train[0]).any() and (shown.positive & valid[0]).any()
        assert valid[0].mean() == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.parametrize("bouts", [[(100, 700, 1300, 1900)], [(50,), (), (9, 99), (), (70,), ()]])
def test_folds_hold_each_frame_out_once_and_the_last_trains_on_all(bouts):
    materials = [material(*starts) for starts in bouts]
    *splits, refit = folds(materials, 0.3)
    assert (np.sum([split.valid for split in splits], axis=0) == 1).all() and len(splits) == 3
    assert np.all(refit.train) and not np.any(refit.valid)
    positive = np.array([frames.positive for frames in materials])
    for train, valid, _ in splits:
        assert (positive & train).any() and (positive & valid).any()
        assert not (np.roll(train, 20, axis=1) & valid)[:, 20:].any()


def test_a_single_bout_cannot_be_cross_validated():
    [refit] = folds([material(100), material()], 0.3)
    assert np.all(refit.train)
