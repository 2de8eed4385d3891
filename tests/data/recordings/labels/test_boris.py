"""BORIS's clocks and columns. The true bout is always frames 60 to 120 of its own video."""

import numpy as np
import pytest

from progsmith import InputError
from progsmith.languages.poses.features.signals import runs

BOUT = {
    "Observation id": "one",
    "Observation date": "2025-01-01 10:00:00",
    "Source": "player #1:/v/a.mp4",
    "Time offset (s)": "0.0",
    "Media duration (s)": "10.000",
    "FPS (frame/s)": "30.000",
    "Subject": "No focal subject",
    "Behavior": "groom",
    "Behavior type": "STATE",
    "Start (s)": "2.000",
    "Stop (s)": "4.000",
    "Media file name": "/v/a.mp4",
    "Image index start": "NA",
}
PLAYLIST = {
    "Source": "player #1:/v/intro.mp4;/v/a.mp4",
    "Media duration (s)": "5.000;10.000",
    "FPS (frame/s)": "25.000;30.000",
}
EPOCH = 1_735_725_600


def export(*changes):
    rows = [{name: v for name, v in (BOUT | change).items() if v is not None} for change in changes]
    return "".join(",".join(row) + "\n" for row in [rows[0], *(row.values() for row in rows)])


def late(seconds):
    return {"Start (s)": f"{2 + seconds:.3f}", "Stop (s)": f"{4 + seconds:.3f}"}


def bouts(truth, animal=0, behaviour="groom"):
    return np.c_[runs(truth.of(animal, behaviour))].tolist()


CLOCKS = {
    "plain": {},
    "offset": late(5) | {"Time offset (s)": "5.0"},
    "offset that only the frames show": late(5)
    | {"Time offset (s)": None, "Image index start": "60"},
    "second video": PLAYLIST | late(5),
    "second video and an offset": PLAYLIST | late(8) | {"Time offset (s)": "3"},
    "second video of no stated length": PLAYLIST
    | late(5)
    | {"Media duration (s)": None, "Image index start": "60"},
    "two players": {
        "Source": "player #1:/v/side.mp4|player #2:/v/a.mp4",
        "Media duration (s)": "10.000|10.000",
        "FPS (frame/s)": "60.000|30.000",
    },
    "dates": late(EPOCH),
    "dates in another zone": late(EPOCH - 7200),
    "dates and frames": late(EPOCH + 1234.5) | {"Image index start": "60"},
}


@pytest.mark.parametrize("change", CLOCKS.values(), ids=CLOCKS)
def test_times_are_put_back_on_the_videos_own_clock(folder, change):
    folder.poses("a.csv")
    folder.write("labels/one.csv", export(change))
    truth = folder.truth()
    assert (bouts(truth), truth.recording.fps) == ([[60, 120]], 30)
    assert not folder.said("unmatched") and not folder.said("Check the frame rate")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (late(EPOCH + 1234.5), "its times are dates"),
        (PLAYLIST | late(5) | {"Media duration (s)": None}, "how long the videos before"),
    ],
)
def test_a_clock_that_nothing_settles_is_refused(folder, change, cause):
    folder.poses("a.csv")
    folder.write("labels/one.csv", export(change))
    with pytest.raises(InputError, match=rf"one\.csv.*{cause}.*Image index"):
        folder.truth()


def test_an_offset_that_is_not_stated_is_warned_of(folder):
    folder.poses("a.csv")
    folder.write("labels/one.csv", export({"Time offset (s)": None}))
    assert bouts(folder.truth()) == [[60, 120]]
    assert folder.said("states no 'Time offset (s)'")


def test_a_bout_across_two_videos_is_shared_between_them(folder):
    folder.poses("intro.csv", frames=125), folder.poses("a.csv")
    folder.write("labels/one.csv", export(PLAYLIST | late(2)))
    found = {truth.recording.name: bouts(truth) for truth in folder.truths()}
    assert found == {"intro": [[100, 125]], "a": [[0, 30]]}


def test_videos_that_were_tracked_as_one_keep_the_running_clock(folder):
    folder.poses("one.csv", frames=450)
    folder.write("labels/one.csv", export(PLAYLIST | late(5) | {"FPS (frame/s)": "30;30"}))
    assert bouts(folder.truth()) == [[210, 270]]


@pytest.mark.parametrize(
    ("variable", "value"), [("subject", "M17"), ("time", "09:30"), ("behavior", "calm")]
)
def test_a_users_variable_never_replaces_a_column_of_boris(folder, variable, value):
    folder.poses("a.csv", animals=("male", "female"))
    rows = (f"30,{value},female,groom,{event}\n" for event in ("START,2", "STOP,4"))
    folder.write(
        "labels/a.csv", f"FPS,{variable},Subject,Behavior,Behavior type,Time\n" + "".join(rows)
    )
    assert bouts(folder.truth(), animal=1) == [[60, 120]]


def test_subjects_are_matched_over_the_whole_folder(folder):
    for name, subject in (("a", "male"), ("b", "female")):
        folder.poses(f"{name}.csv", animals=("individual1", "individual2"))
        folder.write(f"labels/{name}.csv", export({"Subject": subject}))
    with pytest.raises(InputError, match=r"'male'.*labels.subjects"):
        folder.truths()
    truths = folder.truths({"labels.subjects": "male=individual1, female=individual2"})
    assert [list(truth.marked) for truth in truths] == [[(0, "groom")], [(1, "groom")]]


def binary_table(first, header="time,groom,jump"):
    return f"{header}\n" + "".join(
        f"{at}.0,{int(at in (first, first + 1))},{at // 4 * (at % 4 == 0)}\n" for at in range(10)
    )


def test_a_binary_table_counts_events_and_is_of_the_subject_that_its_name_ends_with(folder):
    folder.poses("a.csv", animals=("male", "female"))
    folder.write("labels/a_female.csv", binary_table(2))
    folder.write("labels/a_male.csv", binary_table(5))
    truth = folder.truth({"poses.fps": 30})
    assert (bouts(truth, 1), bouts(truth, 0)) == ([[60, 120]], [[150, 210]])
    assert bouts(truth, 1, "jump") == [[120, 150], [240, 270]]


@pytest.mark.parametrize("column", ["", "groom"])
def test_a_binary_table_repeats_a_behaviour_for_each_of_its_modifiers(folder, column):
    folder.poses("a.csv")
    rows = (f"{at}.0,{int(at == 1)},{int(at == 5)},0\n" for at in range(10))
    folder.write("labels/a_No focal subject.csv", "time,groom,groom,jump\n" + "".join(rows))
    truth = folder.truth({"poses.fps": 30, "labels.column": column})
    assert (list(truth.marked), bouts(truth)) == ([(0, "groom")], [[30, 60], [150, 180]])


def test_videos_of_one_name_are_told_apart_by_their_folders(folder):
    for day, start in (("day1", "2.000"), ("day2", "3.000")):
        folder.poses(f"{day}_cam.csv")
        changes = {"Source": f"player #1:C:\\v\\{day}\\cam.mp4", "Start (s)": start}
        folder.write(f"labels/from {start}.csv", export(changes))
    assert [bouts(truth) for truth in folder.truths()] == [[[60, 120]], [[90, 120]]]


def test_binary_tables_of_subjects_that_no_track_is_named_for_are_refused(folder):
    for name, subject in (("a", "male"), ("b", "female")):
        folder.poses(f"{name}.csv", animals=("individual1", "individual2"))
        folder.write(f"labels/{name}_{subject}.csv", binary_table(2))
    with pytest.raises(InputError, match=r"'male'.*labels.subjects"):
        folder.truths({"poses.fps": 30})


@pytest.mark.parametrize("declared", ["", "b: 0-", "*: 0-"])
def test_a_recording_in_which_nothing_happened_gives_negatives(folder, declared):
    folder.poses("a.csv"), folder.poses("b.csv")
    folder.write("labels/a.csv", export({}))
    assert len(folder.truths()) == 1 and folder.said('"labels.annotated=b: 0-"')
    if not declared:
        folder.write("labels/b.csv", ",".join(BOUT) + "\n")
    _, quiet = folder.truths({"labels.annotated": declared})
    assert (quiet.scored.all(), quiet.marked, quiet.recording.fps) == (True, {}, 30)
