import numpy as np
import pytest

from progsmith.data.sequences.arrays import checked
from progsmith.data.sequences.overlaps import overlapping_pairs

WIDTH = 32


def windows(step, features=2):
    """Return shuffled windows along one walk, whose label changes slowly, and where each starts."""
    rng = np.random.default_rng(0)
    walk = rng.normal(size=(300 * step + WIDTH, features)).cumsum(axis=0).astype(np.float32)
    starts = step * rng.permutation(300)
    return checked(walk[starts[:, None] + np.arange(WIDTH)], starts // (25 * step) % 2), starts


@pytest.mark.parametrize("step", [4, 16])
def test_no_fold_trains_on_a_frame_that_it_holds_out(step):
    (data, starts), rng = windows(step), np.random.default_rng(1)
    folds = data.folds(0.2, 5, rng)
    assert sorted(np.concatenate(folds)) == list(range(300))
    for held in [*folds, data.held_out(0.2, rng)]:
        train = data.apart_from(held)
        assert WIDTH - np.abs(starts[train, None] - starts[held]).min() < 8
        assert len(train) > 190 and np.bincount(data.labels[held]).tolist() == [30, 30]


def test_pairs_are_those_that_a_plain_comparison_finds():
    data, starts = windows(5, features=1)
    lengths = np.random.default_rng(2).integers(4, WIDTH + 1, 300)
    frames = np.where(np.arange(WIDTH)[:, None] < lengths[:, None, None], data.frames, np.inf)
    shift = starts - starts[:, None]
    expected = np.argwhere((shift > 0) & (np.minimum(lengths[:, None] - shift, lengths) >= 8))
    assert sorted(overlapping_pairs(frames, lengths).T.tolist()) == expected.tolist() != []


@pytest.mark.parametrize("levels", [1, 2, 1000])
def test_separate_series_do_not_overlap_however_coarse(levels):
    frames = np.random.default_rng(0).integers(levels, size=(500, 60, 1))
    assert not overlapping_pairs(frames, np.full(500, 60)).size


def test_a_class_whose_windows_all_overlap_is_still_trained_on():
    data, starts = windows(4)
    data = checked(data.frames, starts < 16)
    held = data.held_out(0.2, np.random.default_rng(0))
    assert data.labels[data.apart_from(held)].sum() == 3
