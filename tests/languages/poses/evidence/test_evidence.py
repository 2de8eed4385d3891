"""Scores, totals and fitted bout rules, on lanes that are written out by hand. A frame is 1 s."""

from pathlib import Path

import numpy as np
import pytest

from progsmith import InputError
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import TotalSettings
from progsmith.data.recordings.tracks.tracks import Tracks
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.evidence.agreement import agreement, matched_bouts
from progsmith.languages.poses.evidence.bout_fitting import HeldOut, fit_bout_rule, fit_bout_rules
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.poses.output.ethogram import Ethogram, totals_of
from progsmith.languages.poses.programs.bouts import decide, smoothed
from progsmith.languages.poses.programs.runtime import Lane


def frames(text, letter):
    return np.array(list(text)) == letter


def ethogram(predicted, name="trial"):
    """`?` is a frame with no answer."""
    tracks = Tracks(Path(name), "", ("",), ("v",), np.zeros((1, 1, len(predicted))))
    known = ~frames(predicted, "?")
    chances = np.where(known, 0.5, np.nan)
    lanes = [Lane("", letter, chances, known, frames(predicted, letter)) for letter in "ab"]
    return Ethogram(Recording(name, tracks, [], 1), lanes)


def pair(labelled, predicted, name="trial"):
    """`-` is a frame that was not scored."""
    found, marked = ethogram(predicted, name), {(0, n): frames(labelled, n) for n in "ab"}
    return found, Truth(found.recording, ~frames(labelled, "-"), marked)


def test_an_unanswered_frame_is_a_miss_and_each_mistake_has_its_cell():
    found = agreement([pair("aaaa..bb..--", "aa??.aab..aa")])
    a, b = found["behaviours"]
    assert (a["f1"], a["labelled"], a["predicted"], a["unanswered"]) == (0.5, 4, 4, 2)
    assert (a["predicted_bouts"], a["bout_precision"], a["bout_recall"]) == (2, 0.5, 1)
    assert (found["f1"], found["examples"], found["untracked"]) == ((0.5 + b["f1"]) / 2, 10, 2)
    assert [list(row.values()) for row in found["confusion"]] == [
        ["a", 2, 0, 0, 2],
        ["b", 1, 1, 0, 0],
        ["(none)", 1, 0, 3, 0],
    ]


def test_an_interval_is_as_wide_as_the_recordings_differ():
    def interval(*predictions):
        pairs = [pair("aaaa....", text, str(at)) for at, text in enumerate(predictions)]
        return agreement(pairs)["f1_interval"]

    assert interval(*["aa..aa.."] * 6) == [0.5, 0.5]
    low, high = interval(*["aaaa....", "....aaaa"] * 3)
    assert low < 0.25 and high > 0.75


@pytest.mark.parametrize(
    ("labelled", "predicted", "matched"),
    [("aaaaaaaa", "aaa..aaa", 1), ("aaaaaaaa", "a..a...a", 0), ("aa.aa.aa", ".aaaa.a.", 2)],
)
def test_a_bout_matches_one_other_at_most_and_only_if_they_overlap_enough(
    labelled, predicted, matched
):
    assert matched_bouts(frames(labelled, "a"), frames(predicted, "a")) == matched


def test_a_fitted_rule_gives_about_the_labelled_time_and_number_of_bouts():
    rng, on = np.random.default_rng(0), np.arange(30_000) % 1500 < 90
    chances = 1 / (1 + np.exp(3 - 1.5 * on - rng.normal(0, 1, len(on))))
    lanes = [HeldOut(chances, on, np.ones(len(on), bool), 30)]
    rule, never = fit_bout_rule(lanes, {}), np.zeros((1, 1), bool)
    [said] = decide(smoothed(chances, rule["smoothing"], 30)[None], [rule], never, never, 30)
    assert said.sum() == pytest.approx(on.sum(), rel=0.1)
    assert 20 <= len(runs(said)[0]) <= 25 and (said == on).mean() > 0.99
    assert fit_bout_rule(lanes, {"smoothing": 0})["smoothing"] == 0


def test_a_rare_behaviour_keeps_its_total_against_a_rival_that_is_sure_of_its_frames():
    rng, frame = np.random.default_rng(0), np.arange(30_000) % 1500
    on = {"fight": frame < 90, "sniff": (frame >= 90) & (frame < 700)}
    signs = {"fight": 13 * on["fight"] - 12, "sniff": 8 * on["sniff"] + 12 * (frame < 45) - 6}
    chances = {n: 1 / (1 + np.exp(-signs[n] - rng.normal(0, 0.3, len(frame)))) for n in on}
    lanes = {name: HeldOut(chances[name], on[name], frame >= 0, 30) for name in on}

    def share_kept(rivals):
        rules = [*fit_bout_rules([lanes], rivals, {"smoothing": 0, "min_length": 0}).values()]
        apart, both = ~np.eye(2, dtype=bool), np.stack([*chances.values()])
        return decide(both, rules, apart, both < 0, 30)[0].sum() / on["fight"].sum()

    assert share_kept({"fight": [], "sniff": []}) < 0.9
    assert share_kept({"fight": ["sniff"], "sniff": ["fight"]}) == pytest.approx(1, abs=0.1)


def totals(ethograms, columns, **settings):
    rows = totals_of(ethograms, TotalSettings(**settings))[0]
    return [tuple(row[name] for name in columns) for row in rows if row["behaviour"] == "a"]


def test_totals_keep_to_their_window_and_share_a_bout_among_bins():
    found, columns = [ethogram("aa..aaaa.?a.")], ("total_s", "bouts", "latency_s", "tracked_s")
    assert totals(found, columns) == [(7, 3, 0, 11)]
    assert totals(found, columns, window="2-10") == [(4, 1, 2, 7)]
    assert totals(found, ("bin_start_s", *columns), window="trial: 1-", bin=5) == [
        (0, 3, 2, 0, 5),
        (5, 3, 1, 4, 4),
        (10, 0, 0, None, 1),
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": "50-60"}, "leaves out all of 'trial'"),
        ({"window": "other: 0-5"}, "no recording is named 'other'"),
        ({"window": "0-1, 2-3"}, "one span"),
        ({"bin": 1e-6}, "the limit is 10,000"),
    ],
)
def test_totals_that_cannot_be_meant_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        totals([ethogram("aa..")], (), **settings)


def test_groups_come_from_a_table_that_must_have_every_recording(tmp_path):
    table = tmp_path / "groups.csv"
    table.write_text("Video;Dose;subject\nrat 1.mp4;High;x\nrat_2;high;y\nrat3;none;z\n")
    found = [ethogram(text, f"rat_{n}") for n, text in enumerate(["aa..", "aaaa", "...."], 1)]
    high, _, none, _ = totals_of(found, TotalSettings(groups=str(table), by="dose"))[1]
    assert (high["Dose"], high["recordings"], high["mean_total_s"], high["sem_total_s"]) == (
        "High",
        2,
        3,
        1,
    )
    assert (none["mean_total_s"], none["sem_total_s"], none["mean_latency_s"]) == (0, None, None)
    assert totals(found, ("subject", "group_subject"), groups=str(table))[0] == ("", "x")
    with pytest.raises(InputError, match=r"groups.csv.* no row for the recording 'rat_4'"):
        totals([ethogram("a", "rat_4")], (), groups=str(table))
