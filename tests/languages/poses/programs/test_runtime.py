import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from progsmith.languages.poses.features.signals import without_short_runs
from progsmith.languages.poses.programs.bouts import PLAIN_RULE, decide, smoothed
from progsmith.languages.poses.programs.classifier import PoseClassifier
from progsmith.languages.poses.programs.runtime import label_keypoints
from progsmith.languages.poses.programs.words import in_words
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema

series = st.lists(st.integers(-99, 99) | st.just(np.nan), min_size=1, max_size=30)


def schema(names):
    ones = np.ones(len(names))
    ranges = [(value * ones).tolist() for value in (-99, 99, 0, 1)]
    return SeriesSchema(names, True, {}, [False, True], False, *ranges)


def labels(values, thresholds, exclusive=False, otherwise="none", **bouts):
    """Label one sensor column at a frame a second. Each behaviour is on above its threshold."""
    recipe = {"sensor": True, "parts": ["v"], "max_gap": 0, "max_partner_gap": 0}
    about = {"actor": "first", "subjects": [], "positions": [0], "schema": vars(schema(["v"]))}
    rivals = {name: set(thresholds) - {name} if exclusive else () for name in thresholds}
    behaviours = [{"name": n, "spelling": n, "excludes": rivals[n], **about} for n in thresholds]
    design = {"recipe": recipe, "fps": 1, "animals": [""], "otherwise": otherwise}
    programs = {n: f"sum[{row}] where t1 = mean_over_1ms(v)" for n, row in thresholds.items()}
    rules = dict.fromkeys(programs, PLAIN_RULE | bouts)
    model = PoseClassifier(design | {"behaviours": behaviours}, programs, rules).model
    return label_keypoints(model, np.array(values)[:, None], None, None, None)["labels"]


def said(name, text, known, actor="first", **bouts):
    behaviour = {"name": name, "program": parse(text, known), "actor": actor}
    return in_words(behaviour | {"bouts": PLAIN_RULE | bouts}, known).lines()


@given(series, st.integers(0, 40))
def test_smoothing_averages_the_known_chances_about_each_frame(values, reach):
    chances = np.abs(np.sin(values))

    def plain(at):
        window = chances[max(at - reach, 0) : at + reach + 1]
        return np.nan if np.isnan(chances[at]) else np.nanmean(window)

    found = smoothed(chances, 2 * reach, 1)
    np.testing.assert_allclose(found, [plain(at) for at in range(len(values))], atol=1e-5)


@given(st.lists(st.booleans(), min_size=1), st.integers(0, 5))
def test_short_runs_are_dropped(flags, least):
    groups = [list(group) for _, group in itertools.groupby(flags)]
    plain = [on and len(group) >= least for group in groups for on in group]
    assert without_short_runs(np.array(flags), least).tolist() == plain


def test_overlapping_behaviours_are_both_named_and_a_missing_frame_has_no_label():
    found = labels([-1, 1, 3, np.nan], {"a": "1*t1", "b": "1*t1 - 2"})
    assert found == ["none", "a", "a + b", None]


def test_exclusive_behaviours_give_the_likeliest():
    sums = {"low": "-1*t1 - 5", "high": "1*t1 - 5"}
    assert labels([-9, -1, 1, 9], sums, True) == ["low", "none", "none", "high"]
    assert labels([-9, -1, 1, 9], sums, True, None) == ["low", "low", "high", "high"]
    assert labels([-9, -9, 9, -9, -9], sums, True, None, min_length=2) == ["low"] * 5


@pytest.mark.parametrize(
    ("bouts", "expected"),
    [
        ({}, ".a.aa..a"),
        ({"threshold": 0.9}, "...a...."),
        ({"min_length": 2}, "...aa..."),
        ({"smoothing": 2, "threshold": 0.55}, "..aaa..."),
        ({"min_pause": 2, "min_length": 3}, ".aaaa..."),
    ],
)
def test_the_threshold_and_the_bout_lengths_can_be_set(bouts, expected):
    found = labels([-1, 1, -1, 5, 1, -1, -1, 1], {"a": "1*t1"}, otherwise=".", **bouts)
    assert "".join(found) == expected


def test_a_behaviour_loses_only_to_a_rival_that_is_itself_on():
    """The first and the last may overlap. The last is rare, so its threshold is low."""
    chances = np.array([[0.9, 0.6, 0.1], [0.8, 0.8, 0.6], [0.2, 0.2, 0.2]])
    rules = [PLAIN_RULE | {"threshold": threshold} for threshold in (0.5, 0.5, 0.1)]
    rivals = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]], bool)
    on = decide(chances, rules, rivals, np.zeros((3, 3), bool), 1)
    assert on.T.tolist() == [[True, False, True], [False, True, False], [False, False, True]]


def test_terms_are_said_with_their_limits_and_the_share_that_reaches_the_threshold():
    known = schema(["lesser_nose_to_other_tail_cm", "lesser_speed_cm_s"])
    text = (
        "min(sum[-4*(t2 - 0.75)], sum[10*(t1 - 0.5)]) where "
        "t1 = share_over_1000ms(lesser_nose_to_other_tail_cm < 3.1); "
        "t2 = share_over_500ms(lesser_speed_cm_s < 12.0)"
    )
    assert said("chase", text, known, "either", threshold=1 / (1 + np.exp(-1)))[1:] == [
        "  Speed is over 12 cm/s in both animals, for over 50% of 0.5 s",
        "  The distance from nose to the other's tail is under 3.1 cm in either animal, for over "
        "60% of 1 s",
    ]


def test_a_program_is_said_with_its_thresholds_in_the_datas_units():
    known = schema(["nose_to_other_tail_cm", "facing_other_deg", "speed_cm_s"])
    terms = (
        " where t1 = mean_over_500ms(nose_to_other_tail_cm); "
        "t2 = mean_over_500ms(facing_other_deg); t3 = max_over_1000ms(speed_cm_s)"
    )
    text = "min(min(sum[-2*t1 + 7], sum[-0.1*t2 + 4]), add(sum[1*(t3 - 5)], sum[-1*(t2 - 9)]))"
    assert said("sniff", text + terms, known) == [
        "It is “sniff” when all of these hold:",
        "  On average over 0.5 s, the distance from nose to the other's tail is under 3.5 cm",
        "  On average over 0.5 s, the angle from its heading to the other is under 40 degrees",
        "  These weigh enough together:",
        "    At the highest within 1 s, speed is over 5 cm/s",
        "    On average over 0.5 s, the angle from its heading to the other is under 9 degrees",
    ]
    text = "if sum[1*(t3 - 5)] >= 0 then sum[1] else sum[-1]"
    assert said("run", text + terms, known)[1:] == [
        "  It depends:",
        "    If:",
        "      At the highest within 1 s, speed is over 5 cm/s",
        "    Then:",
        "      Always",
        "    Otherwise:",
        "      Never",
    ]


@pytest.mark.parametrize(
    ("window", "name", "words"),
    [
        ("mean", "other_nose_to_tail_cm", "from the other's nose to this animal's tail is over"),
        ("mean", "other_facing_deg", "the angle from the other's heading to this animal is over"),
        ("mean", "greater_body_bend_deg", "of body bend (the greater of the animals' values) is"),
        (
            "deviation",
            "speeding_up_px_s2",
            "Over 4 s, the standard deviation of the rate of speeding up is over 171 px/s²",
        ),
    ],
)
def test_a_term_says_whose_part_it_reads_and_what_is_compared(window, name, words):
    text = f"sum[1*(t1 - 171)] where t1 = {window}_over_4000ms({name})"
    assert words in said("chase", text, schema([name]), "either")[1]
