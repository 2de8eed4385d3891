"""The files of SLEAP, SimBA, Anipose and DeepLabCut, as those tools lay them out and name them."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import progsmith
from progsmith import InputError
from progsmith.data.recordings.folder import recording_name

WRITTEN_BY_SLEAP_IO = Path(__file__).parent / "data" / "trial.slp"
PARTS = {"nose": 20.5, "neck": 10.5, "tail": 0.5}
PRESENT = {2: ["female"], 3: ["male", "female"], 5: ["male", "female"]}
"""Who is in each frame of that file. The female is at y = 50."""


def point(frame, animal, part):
    return f"{frame + PARTS[part]},{50 * (animal == 'female')},0.9"


def body(frame, animal):
    return ",".join(point(frame, animal, part) for part in PARTS)


def columns(prefix=""):
    return ",".join(f"{prefix}{part}.{c}" for part in PARTS for c in ("x", "y", "score"))


INSTANCES = [(frame, animal) for frame, animals in PRESENT.items() for animal in animals]
LAYOUTS = {
    "analysis": [f"track,frame_idx,instance.score,{columns()}"]
    + [f"{a},{f},0.8,{body(f, a)}" for f, a in INSTANCES],
    "instances": [f"frame_idx,track,track_score,score,{columns()}"]
    + [f"{f},{a},,0.8,{body(f, a)}" for f, a in INSTANCES],
    "points": ["frame_idx,node,x,y,score,track,track_score,instance_score"]
    + [f"{f},{p},{point(f, a, p)},{a},,0.8" for f, a in INSTANCES for p in PARTS],
    "frames": [
        "frame_idx,"
        + ",".join(f"inst{n}.track,inst{n}.score,{columns(f'inst{n}.')}" for n in (0, 1))
    ]
    + [
        ",".join([str(f), *(f"{a},0.8,{body(f, a)}" for a in seen)]) + "," * 11 * (2 - len(seen))
        for f, seen in PRESENT.items()
    ],
}


def expected():
    points = np.full((2, 3, 6), complex(np.nan, np.nan))
    for frame, animal in INSTANCES:
        at = int(animal == "female")
        points[at, :, frame] = frame + np.array([*PARTS.values()]) + 50j * at
    return points


@pytest.mark.parametrize("lines", LAYOUTS.values(), ids=LAYOUTS)
def test_each_of_sleaps_csv_layouts_gives_the_same_animals(folder, lines):
    folder.write("trial.csv", "\n".join(lines) + "\n")
    tracks = folder.tracks()
    assert (tracks.animals, tracks.parts, folder.notes) == (("male", "female"), (*PARTS,), [])
    np.testing.assert_equal(tracks.points, expected())


@pytest.mark.parametrize("lines", LAYOUTS.values(), ids=LAYOUTS)
def test_a_name_that_was_retyped_in_another_case_is_the_same_animal(folder, lines):
    folder.write("trial.csv", "\n".join([*lines[:-1], lines[-1].replace("female", "Female")]))
    np.testing.assert_equal(folder.tracks().points, expected())


HAND = "125.5,0,,,,,105.5,0,"
"""The male in frame 5, as a person placed him: with no scores, and his neck hidden."""
CORRECTED = {
    "analysis": [*LAYOUTS["analysis"], f"male,5,,{HAND}"],
    "instances": [LAYOUTS["instances"][0], f"5,male,,,{HAND}", *LAYOUTS["instances"][1:]],
    "points": LAYOUTS["points"]
    + ["5,nose,125.5,0,,male,,", "5,neck,,,,male,,", "5,tail,105.5,0,,male,,"],
    "frames": [
        f"{LAYOUTS['frames'][0]},inst2.track,inst2.score,{columns('inst2.')}",
        *(line + "," * 11 for line in LAYOUTS["frames"][1:-1]),
        f"{LAYOUTS['frames'][-1]},male,,{HAND}",
    ],
}


@pytest.mark.parametrize("lines", CORRECTED.values(), ids=CORRECTED)
def test_a_persons_correction_wins_in_each_csv_layout_as_in_the_project(folder, lines):
    folder.write("a.csv", "\n".join(lines) + "\n")
    shutil.copy(WRITTEN_BY_SLEAP_IO, folder.path)
    table, project = (recording.tracks for recording in folder.recordings())
    np.testing.assert_equal(table.points, project.points)
    np.testing.assert_equal(table.usable(0.5), project.usable(0.5))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("videos", "names"),
    [
        (["/v/day1/cam.mp4", "/v/day2/cam.mp4", "/v/top.mp4"], ["day1_cam", "day2_cam", "top"]),
        (["cam.mp4", "cam.avi"], ["cam_0", "cam_1"]),
    ],
)
def test_videos_of_one_name_stay_apart_and_find_their_labels(folder, layout, videos, names):
    header, *rows = LAYOUTS[layout]
    lines = [f"video_path,{header}", *(f"{video},{row}" for video in videos for row in rows)]
    folder.write("poses/all.csv", "\n".join(lines) + "\n")
    for name in names:
        folder.write(f"labels/{name}.csv", f"label,start_frame,stop_frame\n{name},2,3\n")
    found = {r.name: r.labels[0].bouts[0].behaviour for r in folder.recordings()}
    assert found == {f"all/{name}": name for name in names}


def test_a_projects_videos_of_one_name_stay_apart(folder):
    with h5py.File(shutil.copy(WRITTEN_BY_SLEAP_IO, folder.path), "r+") as file:
        file["frames"]["video"] = [0, 0, 1]
        del file["videos_json"]
        file["videos_json"] = [json.dumps({"filename": f"day{n}/cam.mp4"}) for n in (1, 2)]
    assert [r.name for r in folder.recordings()] == ["trial/day1_cam", "trial/day2_cam"]


def test_exports_of_two_videos_of_one_name_are_not_taken_for_copies(folder):
    for number in ("000", "001"):
        analysis_file(folder, [(0, 300)], name=f"labels.v001.{number}_cam")
    with pytest.raises(InputError, match="different videos that are all called 'cam'"):
        folder.recordings()


def test_a_project_of_a_later_format_is_refused_by_its_number(folder):
    with h5py.File(shutil.copy(WRITTEN_BY_SLEAP_IO, folder.path), "r+") as file:
        file["metadata"].attrs["format_id"] = 3.0
    with pytest.raises(InputError, match=r"trial\.slp: is in SLEAP's format 3\.0"):
        folder.tracks()


def test_a_project_that_a_browser_saved_as_plain_arrays_is_the_same(folder):
    path = shutil.copy(WRITTEN_BY_SLEAP_IO, folder.path)
    before = folder.tracks()
    with h5py.File(path, "r+") as file:
        for name in ("frames", "instances", "points", "pred_points"):
            records = file[name][()]
            del file[name]
            file[name] = np.array(records.tolist(), float)
            file[name].attrs["field_names"] = json.dumps(records.dtype.names)
    np.testing.assert_equal(folder.tracks().points, before.points)
    assert folder.tracks().animals == before.animals


def test_a_project_is_read_with_a_persons_corrections_and_paired_by_its_video(folder):
    shutil.copy(WRITTEN_BY_SLEAP_IO, folder.write("poses/labels.v001.slp", ""))
    folder.write("labels/trial.csv", "label,start_frame,stop_frame\ndig,2,3\n")
    [recording], corrected = folder.recordings(), expected()
    corrected[0, :, 5] = 125.5, complex(np.nan, np.nan), 105.5
    np.testing.assert_equal(recording.tracks.points, corrected)
    assert (recording.tracks.animals, len(recording.labels[0].bouts)) == (("male", "female"), 1)


def test_several_animals_with_no_tracks_are_refused(folder):
    with h5py.File(shutil.copy(WRITTEN_BY_SLEAP_IO, folder.path), "r+") as file:
        file["instances"]["track"] = -1
    with pytest.raises(InputError, match=r"trial\.slp.*Run SLEAP's tracking"):
        folder.tracks()


def analysis_file(folder, spans, names=None, frames=300, name="trial"):
    """Each track is seen within its span, at its own height."""
    tracks = np.full((len(spans), 2, 2, frames), np.nan)
    for at, span in enumerate(spans):
        tracks[at, 0, :, slice(*span)] = np.arange(*span) + np.array([[20], [0]])
        tracks[at, 1, :, slice(*span)] = at
    with h5py.File(folder.write(f"poses/{name}.analysis.h5", ""), "w") as file:
        file["tracks"], file["node_names"] = tracks, [b"nose", b"tail"]
        file["track_names"] = names or [b"track_%d" % at for at in range(len(spans))]


def test_a_table_takes_the_order_of_the_tracks_in_an_h5_file(folder):
    analysis_file(folder, [(0, 300)] * 2, [b"female", b"male"], name="other")
    folder.write("poses/trial.csv", "\n".join(LAYOUTS["analysis"]) + "\n")
    other, trial = (recording.tracks for recording in folder.recordings())
    assert other.animals == trial.animals == ("female", "male")
    np.testing.assert_equal(trial.points, expected()[::-1])


@pytest.mark.parametrize(
    ("spans", "animals"),
    [
        ([(0, 100), (100, 300)], 1),
        ([(0, 100), (0, 300), (120, 300)], 2),
        ([(0, 100), (0, 100), (120, 300), (120, 300)], 4),
    ],
    ids=["one", "one of two", "unclear"],
)
def test_fragments_are_joined_only_where_they_can_be_one_animal(folder, spans, animals):
    analysis_file(folder, spans)
    folder.write("labels/trial.csv", f"subject,label,start,stop\ntrack_{len(spans) - 1},dig,8,9\n")
    truth = folder.truth({"poses.fps": 30})
    assert len(truth.recording.tracks.animals) == animals
    [(at, _)] = truth.marked
    assert truth.recording.tracks.points[at, 1, 250] == 250 + 1j * (len(spans) - 1)
    assert folder.said("It is not clear" if animals == 4 else "never overlap")
    assert len(folder.tracks({"poses.join_tracks": False}).animals) == len(spans)


def test_a_short_analysis_file_is_put_down_to_trimming(folder):
    analysis_file(folder, [(0, 250)], frames=250)
    folder.write("labels/trial.csv", "FPS,Total length,label,start,stop\n30,10,dig,1,2\n")
    folder.truth()
    assert folder.said("SLEAP may have trimmed") and not folder.said("frame rate")


def test_parts_in_alphabetical_order_ask_for_a_nose(folder):
    rows = (f"a,{at},{at},0,{at + 9},0\n" for at in range(9))
    folder.write("trial.csv", "track,frame_idx,back.x,back.y,front.x,front.y\n" + "".join(rows))
    found = progsmith.check(folder.path, fps=30)
    assert "set poses.nose" in found["warnings"][-1]
    assert not any("nose" in name for row in found["features"] for name in row["features"])


def table(folder, names, rows=20):
    values = np.random.default_rng(0).uniform(0.5, 1, (rows, len(names))).round(3)
    lines = (",".join(map(str, [at, *row])) for at, row in enumerate(values))
    folder.write("trial.csv", "\n".join([",".join(["", *names]), *lines, ""]))
    return dict(zip(names, values.T, strict=True))


@pytest.mark.parametrize(
    ("parts", "animals"),
    [
        (["Nose_1", "Ear_right_1", "Nose_2", "Right_ear_2"], ("animal_1", "animal_2")),
        (["Mouse1_nose", "Mouse1_ear", "Mouse2_nose", "Mouse2_ear"], ("mouse_1", "mouse_2")),
    ],
)
def test_simbas_wide_table_gives_each_animal_its_parts(folder, parts, animals):
    names = [f"{part}_{c}" for part in parts for c in "xyp"] + [f"feature_{n}" for n in range(540)]
    values = table(folder, names)
    tracks = folder.tracks()
    assert (tracks.animals, len(tracks.parts)) == (animals, 2)
    assert (tracks.points[1, 1] == values[f"{parts[3]}_x"] + 1j * values[f"{parts[3]}_y"]).all()
    assert folder.said("not 'feature_0'")


def test_numbered_fingers_are_one_animal(folder):
    table(folder, [f"{part}_{n}_{c}" for part in ("tip", "knuckle") for n in (1, 2) for c in "xy"])
    assert len(folder.tracks().parts) == 4


def test_anipose_gives_keypoints_and_their_heights(folder):
    names = [
        f"{p}_{c}" for p in ("nose", "tail") for c in ("x", "y", "z", "error", "ncams", "score")
    ]
    values = table(folder, [*names, "M_00", "center_0"])
    tracks = folder.tracks()
    assert (tracks.format, tracks.heights) == ("Anipose", ("nose_z", "tail_z"))
    assert (tracks.points[0, 2] == values["nose_z"]).all()
    groups = {row["group"]: row["features"] for row in progsmith.check(folder.path)["features"]}
    assert groups["nose_z"] == ["nose_z_px", "nose_z_rise_px_s"]


def test_a_counter_is_never_a_channel_and_columns_are_chosen_before_the_limit(folder):
    rows = (f"{at + 1},{at % 3}\n" for at in range(20))
    folder.write("trial.csv", "sample,volts\n" + "".join(rows))
    assert folder.tracks().parts == ("volts",) and folder.said("'sample' only count the rows")
    table(folder, [f"c{n}" for n in range(552)])
    with pytest.raises(InputError, match=r"552 .* poses.parts"):
        folder.tracks()
    assert folder.tracks({"poses.parts": "c7, c500"}).parts == ("c7", "c500")


@pytest.mark.parametrize(
    ("file", "video"),
    [
        ("exp_DLC_m1DLC_resnet50_aJan1shuffle1_1000.h5", "exp_DLC_m1"),
        ("10DLC_dlcrnetms5_DLC_ratJan24shuffle1_5000_el_filtered.csv.gz", "10"),
        ("exp_DLC_m1DLC_newnet_aJan1shuffle1_1000.h5", "exp_DLC_m1"),
        ("vDLC_HrnetW32_aJan1shuffle1_snapshot_200.h5", "v"),
        ("v_superanimal_topviewmouse_hrnet_w32_fasterrcnn_resnet50_fpn_v2.h5", "v"),
        ("exp_DLC_m1.mp4", "exp_DLC_m1"),
    ],
)
def test_what_deeplabcut_adds_to_a_name_is_taken_off(file, video):
    assert recording_name(file) == video


def test_the_newest_snapshot_is_read_and_the_skeleton_is_not(folder):
    for ending in ("90000_filtered", "200000", "200000_skeleton"):
        folder.poses(f"vDLC_resnet50_aJan1shuffle1_{ending}.csv", frames=3)
    assert folder.tracks().path.stem.endswith("200000")
    assert folder.said("bone lengths")


def test_the_empty_slots_of_a_superanimal_model_are_no_animals(folder):
    file = folder.poses(frames=3, animals=("animal0", "animal1"))
    file.write_text(file.read_text().replace(",50,0.9", ",-1,-1"))
    assert folder.tracks().animals == ("animal0",)
