"""Each format of labels, how it is paired with tracks, and the frames that it marks."""

import re

import numpy as np
import pytest

import progsmith
from progsmith import InputError

FPS = {"poses.fps": 30}
PREAMBLE = "Observation id,one,,,\n,,,,\nPlayer #1,videos/trial.avi,,,\nTime offset (s),0.0,,,\n\n"


def events(*rows, fps="30.0", video="videos/trial.avi"):
    header = "Time,Media file path,FPS,Subject,Behavior,Status\n"
    return header + "".join(f"{time},{video},{fps},{rest}\n" for time, rest in rows)


GROOMING = [("1.000", "mouse,groom,START"), ("2.000", "mouse,groom,STOP")]
FORMATS = {
    "BORIS events": events(*GROOMING),
    "with lines above": PREAMBLE + events(*GROOMING),
    "with an offset": PREAMBLE.replace("0.0", "10") + events(*(("1" + t, r) for t, r in GROOMING)),
    "BORIS 8 events": "Observation id,Source,FPS,Subject,Behavior,Behavior type,Time\n"
    "x,player #1:C:\\v\\trial.avi,30,No focal subject,groom,START,1\n"
    "x,player #1:C:\\v\\trial.avi,30,No focal subject,groom,STOP,2\n",
    "BORIS aggregated": "Observation id,FPS (frame/s),Start time,Subject,Behavior,Behavior type,"
    "Start (s),Stop (s),Duration (s)\nx,30,2000-01-01T00:00:00,mouse,groom,STATE,1.000,2.000,1\n",
    "starts and stops": "Behaviour,Start,End\ngroom,00:01.0,00:00:02\n",
    "milliseconds": "label,onset_ms,duration_ms\ngroom,1000,1000\n",
    "first and last frames": "label,start_frame,stop_frame\ngroom,30,59\n",
    "names by frame": "frame,label\n"
    + "".join(f"{n},{'groom' * (30 <= n < 60)}\n" for n in range(300)),
    "flags by row": "groom\n" + "".join(f"{int(30 <= n < 60)}\n" for n in range(300)),
    "flags at 10 Hz": "time,groom\n" + "".join(f"{n / 10},{10 <= n < 20}\n" for n in range(100)),
}


def frames(on):
    return np.flatnonzero(on).tolist()


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("text", FORMATS.values(), ids=FORMATS)
def test_every_format_marks_the_same_frames(folder, text, windows):
    folder.poses()
    if windows:
        text = re.sub(r"(?<=\d)\.", ",", text.replace(",", ";"))
        text = text.upper().replace("\n", "\r\n").encode("utf-8-sig")
    folder.write("labels/trial.csv", text)
    truth = folder.truth(FPS)
    assert frames(truth.of(0, "groom")) == list(range(30, 60))
    assert truth.scored.all()


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        ("label,start,stop\ngroom,100,101\n", {}),
        ("time,groom\n" + "".join(f"{n / 10},{int(n // 10 == 100)}\n" for n in range(1020)), {}),
        ("groom\n" + "".join(f"{int(n // 10 == 100)}\n" for n in range(1020)), {"labels.rate": 10}),
    ],
    ids=["seconds", "10 Hz", "10 Hz with no times"],
)
def test_an_uneven_rate_is_never_rounded(folder, text, settings):
    folder.poses(frames=6000)
    folder.write("labels/trial.csv", text)
    on = folder.truth({"poses.fps": 58.83, **settings}).of(0, "groom")
    assert frames(on) == list(range(5883, 5942))


def test_two_equal_rates_load_and_two_different_ones_ask_which(folder):
    folder.poses()
    folder.write("labels/trial.csv", events(*GROOMING, fps="30.0;30.0"))
    assert folder.truth().recording.fps == 30
    folder.write("labels/trial.csv", events(*GROOMING, fps="30.0;25.0"))
    with pytest.raises(InputError, match=r"line 2: FPS is 30.0 and 25.0. Which.*--fps"):
        folder.truth()
    assert frames(folder.truth({"poses.fps": 25}).of(0, "groom"))[0] == 25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            PREAMBLE + events(*GROOMING, (3, "mouse,dig,START")),
            "line 9: START of 'dig' has no STOP",
        ),
        (events((0, "mouse,groom,START"), *GROOMING), "line 2: START of 'groom' has no STOP"),
        (events(GROOMING[1]), "line 2: STOP of 'groom' has no START"),
        ("label,start,stop\ngroom,2,1\n", "line 2: 'groom' stops before it starts"),
        ("label,start,stop\ngroom,soon,1\n", "line 2: 'soon' in column 'start'"),
        ("label,start\ngroom,1\n", "none named stop"),
        ("label,start,stop\ngroom,100,200\n", "after the tracks end"),
        ("groom\n" + "1\n" * 100, "100 rows for 300 frames"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_labels_get_their_place_and_their_cause(folder, text, message):
    folder.poses()
    folder.write("labels/trial.csv", text)
    with pytest.raises(InputError, match=rf"trial\.csv.*{message}"):
        folder.truth(FPS)


def test_behaviours_overlap_and_belong_to_their_subjects(folder):
    folder.poses(animals=("Adult", "pup"))
    rows = [(0, "adult,rear,START"), (1.5, "adult,rear,STOP"), (5.01, "pup,squeak,POINT")]
    folder.write("labels/trial.csv", events(*rows, (1, "adult,dig,START"), (2, "adult,dig,STOP")))
    truth = folder.truth()
    assert frames(truth.of(0, "rear") & truth.of(0, "dig")) == list(range(30, 45))
    assert (frames(truth.of(0, "squeak")), frames(truth.of(1, "squeak"))) == ([], [150])


def test_subjects_that_match_no_track_must_be_paired(folder):
    folder.poses(animals=("track_0", "track_1"))
    folder.write("labels/trial.csv", "subject,label,start,stop\nmum,dig,0,1\npup,dig,2,3\n")
    with pytest.raises(InputError, match=r"'mum', 'pup'.*'track_0', 'track_1'.*labels.subjects"):
        folder.truth(FPS)
    truth = folder.truth(FPS | {"labels.subjects": "mum=track_1, pup=track_0"})
    assert frames(truth.of(0, "dig"))[0] == 60
    truth = folder.truth(FPS | {"labels.subjects": "mum=track_1, pup=ignore"})
    assert list(truth.marked) == [(1, "dig")]


@pytest.mark.parametrize(
    ("poses", "labels", "video"),
    [
        ("trial 1.analysis.csv", "scores.csv", "trial_1.mp4"),
        ("trial 1.analysis.csv", "trial_1.mp4.csv", ""),
        ("labels.v001.000_trial_1.analysis.csv", "Trial1.tsv", ""),
        ("trial_1DLC_resnet50_aJan1shuffle1_5000_el.csv", "trial_1_labels.csv", ""),
    ],
)
def test_files_are_paired_by_the_name_of_the_video(folder, poses, labels, video):
    for name in (poses, "trial_10.csv", "trial_1_2.csv"):
        folder.poses(name, frames=90)
    folder.write(f"labels/{labels}", events(*GROOMING, video=video))
    assert [r.tracks.path.name for r in folder.recordings() if r.labels] == [poses]


def test_unmatched_names_are_listed_on_both_sides(folder):
    folder.poses("trial_1.csv")
    folder.write("labels/trial_2.csv", events(*GROOMING, video="trial_2.avi"))
    with pytest.raises(InputError, match=r"Poses: 'trial_1.csv'. Labels: 'trial_2.csv'"):
        progsmith.learn(folder.path, store=folder.path / "store")


def test_one_export_may_hold_several_observations(folder):
    folder.poses("a.csv"), folder.poses("b.csv")
    header = "Observation id,Media file,FPS,Behavior,Behavior type,Start (s),Stop (s)\n"
    folder.write("labels/all.csv", header + "1,b.avi,25,dig,STATE,1,2\n2,a.avi,30,dig,STATE,3,4\n")
    found = [(r.fps, r.labels[0].bouts[0].start) for r in folder.recordings()]
    assert found == [(30, 3), (25, 1)]


def test_a_behaviour_matches_in_any_case_and_an_absent_one_lists_those_found(folder):
    folder.poses()
    folder.write("labels/trial.csv", events(*GROOMING, (3, "mouse,dig,POINT")))
    found = progsmith.check(folder.path, settings={"labels.behaviours": "Groom"})
    assert {row["behaviour"] for row in found["behaviours"]} == {"groom"}
    with pytest.raises(InputError, match=r"no behaviour is named 'rear'. Found: 'dig', 'groom'"):
        progsmith.check(folder.path, settings={"labels.behaviours": "rear"})


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        (events(*GROOMING), "0-5"),
        (events(*GROOMING), "Trial: 0:00-0:03, 3-5"),
        ("label,start,stop\ngroom,1,2\nAnnotated,0,5\n", ""),
        ("frame,groom\n" + "".join(f"{n},{int(30 <= n < 60)}\n" for n in range(150)), ""),
    ],
    ids=["setting", "by recording", "behaviour", "rows"],
)
def test_time_that_was_not_annotated_is_not_taken_as_negative(folder, text, declared):
    folder.poses()
    folder.write("labels/trial.csv", text)
    settings = FPS | {"labels.annotated": declared}
    assert frames(folder.truth(settings).scored) == list(range(150))
    rows = progsmith.check(folder.path, settings=settings)["behaviours"]
    assert sum(row["frames"] for row in rows) <= 150


def test_the_real_recording_and_the_real_overlapping_events_load(shared_data, folder):
    found = progsmith.check(shared_data / "poses" / "two-mice")
    assert (found["frames"], found["recordings"][0]["fps"]) == (5700, 30)
    assert sum(row["bouts"] for row in found["behaviours"]) == 10
    folder.poses("e3v813a-20210610T120637-121213.csv", frames=1000)
    source = shared_data / "poses" / "formats" / "test-simultaneous-events.csv"
    folder.write("labels/events.csv", source.read_bytes())
    truth = folder.truth()
    assert (truth.of(0, "aa") & truth.of(0, "mm")).sum() == truth.of(0, "aa").sum() == 72


def test_a_lone_column_of_text_names_the_behaviours_and_any_other_is_reported(folder):
    folder.poses()
    folder.write("labels/trial.csv", "from,to,type\n1,2,groom\n3,4,rear\n")
    assert sorted(folder.truth(FPS).marked) == [(0, "groom"), (0, "rear")]
    folder.write("labels/trial.csv", "from,to,type,side\n1,2,groom,left\n")
    with pytest.raises(InputError, match=r"which of 'type', 'side' names .*labels.column"):
        folder.truth(FPS)
    assert list(folder.truth(FPS | {"labels.column": "type"}).marked) == [(0, "groom")]
    assert folder.said("the text in 'side' is not read")


def test_the_caltech_annotators_frames_count_from_one_and_its_filler_is_nothing(folder):
    streams = [["1 30 base", "31 60 groom", "61 300 base"], ["1 44 other", "45 300 sit"]]
    lines = ["Caltech Behavior Annotator - Annotation File", "", "Configuration file:", "base z"]
    for number, bouts in enumerate(streams, 1):
        lines += ["", f"S{number}: start    end     type", "-" * 29, *bouts]
    folder.poses()
    folder.write("labels/trial_annot.txt", "\r\n".join(lines))
    marked = {name: frames(on) for (_, name), on in folder.truth(FPS).marked.items()}
    assert marked == {"groom": list(range(30, 60)), "sit": list(range(44, 300))}
    folder.write("labels/trial_annot.txt", "\n".join([*lines, "301 soon sit"]))
    with pytest.raises(InputError, match="line 16: expected a first frame"):
        folder.truth(FPS)


def test_a_real_caltech_file_has_the_bouts_of_its_conversion(shared_data, folder):
    folder.poses("10.csv", frames=14_957)
    found = []
    for source in (
        shared_data.parent / "cases/caltech/10_annot.txt",
        shared_data / "rats/labels/10.csv",
    ):
        file = folder.write(f"labels/{source.name}", source.read_bytes())
        found.append({whose: frames(on) for whose, on in folder.truth(FPS).marked.items()})
        file.unlink()
    assert found[0] == found[1] and len(found[0]) == 6
