from pathlib import Path

import numpy as np
import pytest

from progsmith import InputError
from progsmith.data.recordings.tracks.tracks import Tracks
from progsmith.jobs.series.poses.settings import pose_settings
from progsmith.languages.poses.features.catalogue import Pair, catalogue, signals_of
from progsmith.languages.poses.features.recipe import adjustable, recipe_for

WHOLE_BODY = {"seldom": [], "landmarks": [], "heights": []}


def measured(
    points, fps=30, settings=None, confidence=None, parts=("nose", "tail"), pair=False, **more
):
    """Return every feature of the first animal, or of the pair."""
    recipe = WHOLE_BODY | {"sensor": False, "parts": list(parts), "nose": "nose", "tail": "tail"}
    recipe |= {"social": len(points) > 1, **more}
    recipe |= adjustable(pose_settings(settings or {}))
    animals = signals_of(recipe, np.array(points, complex), confidence, fps)
    subject, groups = Pair(animals) if pair else animals[0], catalogue(recipe, pair).values()
    return {name: measure(subject) for group in groups for name, measure in group.items()}


def mouse(centre, heading=1, length=20):
    centre = np.asarray(centre, complex)
    return [centre + heading * length / 2, centre - heading * length / 2]


@pytest.mark.parametrize("fps", [25, 58.83, 200])
def test_features_are_in_seconds_and_centimetres_at_any_rate(fps):
    time = np.arange(round(2 * fps) + 1) / fps
    chaser, sitter = mouse(50 * time**2), mouse(np.full(len(time), 350), 1j, length=60)
    found = measured([chaser, sitter], fps, {"poses.pixels_per_cm": 10})
    at = round(fps)
    now = time[at]
    expected = {
        "speed_cm_s": 10 * now,
        "forward_speed_cm_s": 10 * now,
        "sideways_speed_cm_s": 0,
        "approach_speed_cm_s": 10 * now,
        "acceleration_cm_s2": 10,
        "body_length_cm": 2,
        "other_body_length_cm": 6,
        "distance_to_other_cm": 35 - 5 * now**2,
        "nose_to_other_tail_cm": np.hypot(34 - 5 * now**2, 3),
        "facing_other_deg": 0,
        "other_facing_deg": 90,
        "heading_difference_deg": 90,
    }
    assert {name: found[name][at] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_turning_has_no_jump_where_the_angle_wraps():
    heading = np.exp(1j * np.radians(90 * np.arange(300) / 30))
    assert measured([mouse(np.zeros(300), heading)])["turning_deg_s"] == pytest.approx(90, rel=0.01)


def test_no_feature_depends_on_where_the_camera_is():
    points = np.random.default_rng(0).normal(0, 50, (3, 3, 40, 2)) @ [1, 1j]
    parts = "nose", "ear", "tail"
    moved = measured(points.conj() * np.exp(2j) + 300, parts=parts)
    for name, values in measured(points, parts=parts).items():
        assert moved[name] == pytest.approx(values), name


def test_the_other_is_the_nearest_and_its_speed_does_not_jump_when_that_changes():
    walker = mouse(np.linspace(0, 100, 11))
    found = measured([walker, mouse(np.full(11, -10)), mouse(np.full(11, 120))])
    assert found["distance_to_other_px"][[0, 10]].tolist() == [10, 20]
    assert found["other_speed_px_s"] == pytest.approx(0)


def test_zones_and_objects_give_distances_that_are_negative_inside():
    zones = {"cup": "0,30", "pool": [0, 0, 10], "nest": "-5,-5 5,5"}
    zones |= {"ell": [[-10, -10], [30, -10], [30, -2], [10, -2], [10, 30], [-10, 30]]}
    found = measured([mouse([0, 20])], settings={"zones": zones})
    assert found["distance_to_cup_px"] == pytest.approx([30, np.hypot(20, 30)])
    assert found["facing_cup_deg"][0] == pytest.approx(90)
    assert found["distance_to_pool_px"] == pytest.approx([-10, 10])
    assert found["distance_to_nest_px"] == pytest.approx([-5, 15])
    assert found["distance_to_ell_px"] == pytest.approx([-10, 2])
    assert found["in_ell"].tolist() == [1, 0]


@pytest.mark.parametrize("shape", ["left", "1", "1,2,-3", "1,2,3,4,5", "nan,1"])
def test_a_bad_zone_is_explained(shape):
    with pytest.raises(InputError, match=r"'zones.nest' must be x,y"):
        measured([mouse([0])], settings={"zones.nest": shape})


def test_a_zone_named_like_a_feature_group_displaces_nothing():
    plain, zoned = (measured([mouse([0, 1])], settings=s) for s in ({}, {"zones.speed": "1,1"}))
    assert set(plain) < set(zoned)


def test_a_doubtful_part_moves_with_the_body_for_however_long():
    path = 100 * np.exp(np.linspace(0, 3j, 200))
    points, confidence = np.array([mouse(path)]), np.ones((1, 2, 200))
    points[0, 0, 20:180], confidence[0, 0, 20:180] = 0, 0.1
    assert measured(points, confidence=confidence)["body_length_px"] == pytest.approx(20)


@pytest.mark.parametrize("kind", [complex, float], ids=["animal", "sensor"])
def test_a_lost_subject_is_bridged_only_across_short_gaps(kind):
    recipe = WHOLE_BODY | {"sensor": kind is float, "parts": ["v"]}
    recipe |= adjustable(pose_settings({"poses.max_gap": 0.5}))
    points = np.arange(40, dtype=kind)[None, None].copy()
    points[..., [0, *range(5, 10), *range(20, 26)]] = np.nan
    [signals] = signals_of(recipe, points, None, 10)
    [filled] = signals.points
    assert np.flatnonzero(np.isnan(filled)).tolist() == [0, *range(20, 26)]
    assert filled[5:10] == pytest.approx(range(5, 10))


def test_an_animal_is_bridged_for_longer_while_another_is_seen():
    points = np.array([mouse(np.zeros(300)), mouse(np.full(300, 30))])
    points[1, :, 10:100] = points[1, :, 120:290] = np.nan
    assert measured(points)["distance_to_other_px"][[50, 200]] == pytest.approx(
        [30, np.nan], nan_ok=True
    )
    assert measured(points[::-1])["body_length_px"][50] == 20


@pytest.mark.parametrize("animals", [2, 3])
def test_no_feature_of_a_pair_depends_on_the_order_of_its_tracks(animals):
    rng = np.random.default_rng(0)
    points = rng.normal(0, 50, (animals, 2, 400, 2)) @ [1, 1j]
    points[rng.random(points.shape) < 0.2] = points[0, :, 100:300] = complex(np.nan, np.nan)
    found = measured(points, pair=True)
    np.testing.assert_equal(measured(points[::-1], pair=True), found)
    speeds = [measured(np.roll(points, at, axis=0))["speed_px_s"] for at in range(animals)]
    np.testing.assert_equal(found["greater_speed_px_s"], np.fmax.reduce(speeds))


@pytest.mark.parametrize(("parts", "place"), [([0], 1e9), ([0], 900), ([0, 1, 2], -1e9)])
def test_an_impossible_point_counts_as_missing(parts, place):
    path = np.linspace(0, 300, 200)
    points = np.array([[*mouse(path), path + 0j]])
    clean = measured(points, parts=("nose", "tail", "back"))
    points[0, parts, 50] = place
    for name, values in measured(points, parts=("nose", "tail", "back")).items():
        assert values == pytest.approx(clean[name], abs=1e-6), name


def test_still_parts_are_landmarks_and_seldom_seen_ones_are_left_out():
    rng, path = np.random.default_rng(0), np.linspace(0, 300, 200)
    tip = np.where(np.arange(200) % 4, complex(np.nan, np.nan), path - 50)
    points = np.array([[500j + rng.normal(0, 1, 200), *mouse(path), tip]])
    parts, notes = ("corner", "nose", "tail", "tip"), []
    recipe = recipe_for([Tracks(Path("a"), "", ("",), parts, points)], pose_settings({}), notes)
    assert (recipe["landmarks"], recipe["seldom"], len(notes)) == (["corner"], ["tip"], 2)
    found, body = (
        measured(points, parts=parts, landmarks=["corner"], seldom=["tip"]),
        measured([mouse(path)]),
    )
    assert set(found) - set(body) == {"distance_to_corner_px", "nose_to_corner_px"}
    np.testing.assert_equal({name: found[name] for name in body}, body)
    assert found["distance_to_corner_px"][0] == pytest.approx(500, abs=1)
