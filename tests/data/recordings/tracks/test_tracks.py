"""Each format of tracks, clean and as people save it."""

import gzip
import json
import pickle
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import progsmith
from progsmith import InputError
from progsmith.jobs.series.poses.settings import pose_settings
from progsmith.languages.poses.features.recipe import recipe_for, signals_in

WRITTEN_BY_PANDAS = Path(__file__).parent / "data"
SLEAP_HEADER = "track,frame_idx,instance.score,nose.x,nose.y,nose.score,tail.x,tail.y,tail.score\n"

SAVED = {
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r"),
    "UTF-16 with tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "decimal commas": lambda text: re.sub(r"(?<=\d)\.", ",", text.replace(",", ";")),
    "title and blank rows": lambda text: "Exported, by me\n\n" + text + "\n,,\n",
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "upper case": lambda text: text.upper(),
}


@pytest.mark.parametrize("animals", [(), ("adult", "pup")])
def test_deeplabcut_loads_with_three_header_rows_or_four(folder, animals):
    folder.poses(frames=4, animals=animals)
    tracks = folder.tracks()
    assert (tracks.animals, tracks.parts) == (animals or ("",), ("nose", "tail"))
    assert tracks.points[-1, :, 3].tolist() == [x + 50j * bool(animals) for x in (23.5, 3.5)]


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize("format", ["deeplabcut", "sleap", "sensor"])
def test_tracks_are_the_same_however_they_were_saved(folder, format, save):
    text = {
        "deeplabcut": folder.poses(frames=4, animals=("a", "b")).read_text(),
        "sleap": SLEAP_HEADER + "a,0,1,1.5,2,0.9,3,4.25,0.9\na,2,1,1.75,2,0.9,,,\n",
        "sensor": "time,ax,az\n0.0,1.5,-9.81\n0.1,,1009.7\n0.2,1.25,9.6\n",
    }[format]
    folder.write("poses/trial.csv", text)
    clean = folder.tracks()
    folder.write("poses/trial.csv", save(text))
    np.testing.assert_equal(folder.tracks().points, clean.points)
    assert (folder.tracks().format, folder.tracks().fps) == (clean.format, clean.fps)


@pytest.mark.parametrize(
    ("file", "animals"), [("table.h5", ("adult", "pup é")), ("fixed.h5", ("",))]
)
def test_deeplabcut_h5_loads_in_both_of_the_formats_of_pandas(folder, file, animals):
    shutil.copy(WRITTEN_BY_PANDAS / file, folder.path)
    tracks = folder.tracks()
    assert (tracks.animals, tracks.parts) == (animals, ("nose", "tail"))
    assert tracks.points[0, 1].real.tolist() == [3 + 6 * len(animals) * at for at in range(3)]
    assert (tracks.points.imag == tracks.points.real + 1).all()


def test_a_pickle_in_an_h5_file_is_refused_and_never_run(folder):
    class Trap:
        def __reduce__(self):
            return open, (str(folder.path / "sprung"), "w")

    with h5py.File(shutil.copy(WRITTEN_BY_PANDAS / "table.h5", folder.path), "r+") as file:
        file["df_with_missing/table"].attrs["values_block_0_kind"] = np.bytes_(
            pickle.dumps(Trap(), 0)
        )
    with pytest.raises(InputError, match="not plain text"):
        folder.tracks()
    assert not (folder.path / "sprung").exists()


@pytest.mark.parametrize("axes", [None, ["frame", "track", "node", "xy"]])
def test_sleap_h5_loads_in_any_order_of_axes(folder, axes):
    values = np.arange(60.0).reshape(2, 2, 3, 5)
    with h5py.File(folder.path / "trial.analysis.h5", "w") as file:
        file["tracks"] = values.transpose(3, 0, 2, 1) if axes else values
        file["node_names"], file["track_names"] = [b"a", b"b", b"c"], [b"one", b"two"]
        if axes:
            file["tracks"].attrs["dims"] = json.dumps(axes)
    tracks = folder.tracks()
    assert (tracks.animals, tracks.parts) == (("one", "two"), ("a", "b", "c"))
    np.testing.assert_equal(tracks.points, values[:, 0] + 1j * values[:, 1])


@pytest.mark.parametrize("max_gap", [0, 0.5])
def test_sleap_rows_are_aligned_by_frame_with_no_jump_in_speed(folder, max_gap):
    rows = (f"a,{at},1,{at + 20},0,1,{at},0,1\n" for at in (0, 1, 4, 5))
    folder.write("poses/trial.analysis.csv", SLEAP_HEADER + "".join(rows))
    settings = {"poses.fps": 10, "poses.max_gap": max_gap}
    [recording] = folder.recordings(settings)
    np.testing.assert_equal(recording.tracks.points[0, 1].real, [0, 1, np.nan, np.nan, 4, 5])
    [animal] = signals_in(recipe_for([recording.tracks], pose_settings(settings), []), recording)
    speeds = np.abs(animal.velocity)
    assert speeds[np.isfinite(speeds)] == pytest.approx(10)
    assert animal.seen.sum() == (6 if max_gap else 4)


def test_a_point_without_a_place_is_missing_and_coverage_says_so(folder):
    file = folder.poses(frames=4, animals=("here", "absent"))
    text = re.sub(r"[\d.]+,50,0.9", ",,", file.read_text()).replace("21.5,0,0.9", "nan,nan,1.0")
    file.write_text(text)
    assert np.isnan(folder.tracks().points[0, 0]).tolist() == [False, True, False, False]
    found = progsmith.check(folder.path)
    assert [row["coverage"] for row in found["coverage"]] == [7 / 8, 0]
    assert any("every point of 'absent' is missing" in text for text in found["warnings"])


def test_a_part_that_is_always_empty_is_reported_and_left_out(folder):
    rows = (f"{at},{at},1,,,{at},9\n" for at in range(5))
    folder.write("trial.csv", "frame,nose_x,nose_y,ear_x,ear_y,tail_x,tail_y\n" + "".join(rows))
    found = progsmith.check(folder.path, fps=30)
    assert found["frames"] == 5
    assert "'ear': empty in every frame" in found["warnings"][0]
    assert "ear" not in {row["group"] for row in found["features"]}


def test_a_sensor_table_brings_its_clock_its_recordings_and_its_labels(folder):
    times = [0, 20, 40, 100, 120]
    table = {
        "Subject": ["ann"] * 5 + ["bo"] * 5,
        "time_ms": times * 2,
        **{f"acc_{axis}": np.arange(10.0) for axis in "xyz"},
        "Activity": ["sit", "sit", "run", "run", "sit"] * 2,
    }
    pq.write_table(pa.table(table), folder.path / "wrist.parquet")
    ann, bo = folder.recordings()
    assert (ann.name, bo.name, ann.fps, ann.tracks.is_sensor) == ("wrist/ann", "wrist/bo", 50, True)
    assert bo.tracks.rows.tolist() == [0, 1, 2, 5, 6]
    assert [b[2:] for b in bo.labels[0].bouts if b.behaviour == "run"] == [(2, 3), (5, 6)]


def test_gzipped_tracks_and_a_workbook_of_labels_are_read_and_paired(folder):
    plain = folder.poses("aDLC_resnet50_shuffle1.csv", frames=4)
    clean = folder.tracks()
    folder.write(f"poses/{plain.name}.gz", gzip.compress(plain.read_bytes()))
    plain.unlink()
    book = openpyxl.Workbook()
    for row in ["label", "start", "stop"], ["dig", 1.125, 2]:
        book.active.append(row)
    book.save(folder.write("labels/a.xlsx", ""))
    [recording] = folder.recordings()
    np.testing.assert_equal(recording.tracks.points, clean.points)
    assert (recording.name, recording.labels[0].bouts) == ("a", [("", "dig", 1.125, 2)])
    assert folder.notes == []


def test_every_file_that_is_passed_over_is_named(folder):
    folder.poses("a.csv", frames=4)
    others = ["poses/a.xlsx", "poses/b.csv.bz2", "poses/c.nwb", "labels/d.boris", "e.csv"]
    for name in others:
        folder.write(name, "")
    assert len(folder.recordings()) == 1
    assert all(f"'{Path(name).name}'" in " ".join(folder.notes) for name in others)


def test_a_sensor_table_keeps_every_row_and_column_whatever_its_cells_say(folder):
    rows = ["Wrist", "t,ax,ax,,phase", "0,1,2,3,start", "1,4,5,6,stop"]
    folder.write("trial.csv", "\n".join(rows))
    tracks = folder.tracks()
    assert (tracks.parts, len(tracks)) == (("ax", "ax_2", "column_4"), 2)
    assert "the header is on line 2" in folder.notes[0]


def test_remarks_that_begin_late_are_not_a_measurement(folder):
    folder.write("trial.csv", "ax,remark\n" + "1,\n" * 300 + "2,fell over\n")
    assert folder.tracks().parts == ("ax",)
    assert "'remark' hold text" in folder.notes[0]


def test_rounded_times_still_give_the_true_rate(folder):
    rows = (f"{at / 58.83:.2f},{at}\n" for at in range(3000))
    folder.write("trial.csv", "time,volts\n" + "".join(rows))
    assert len(folder.tracks()) == 3000
    assert folder.tracks().fps == pytest.approx(58.83, abs=0.01)


def test_copies_of_one_videos_tracks_count_once(folder):
    for name in ("aDLC_resnet50_shuffle1.csv", "aDLC_resnet50_shuffle1_filtered.csv"):
        folder.poses(name, frames=3)
    assert folder.tracks().path.stem.endswith("filtered")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("1,2\n3,4\n", "no header"),
        ("time,x\n", "holds no frames"),
        ("frame,v\n0,1\n\n1,oops\n2,3\n", "line 4: 'oops' in column 'v' is not a number"),
        ("frame\tv\n0\t1,234\n", "line 2: '1,234'.*decimals or thousands"),
        ("frame,v\n0,1\n0,2\n", "line 3: a second row for frame 0"),
        ("frame,v\n0,1\n1,2\n2,3,4\n3,4\n", "line 4: 3 cells under 2 columns"),
        ("frame,v,w\n0,1,2\n1,2,3\n2,3", "line 4: cut short"),
        ("time,v\n0,1\n2,1\n1,1\n", "line 4: the time is not later"),
        ("frame,v\n0,1\n99999999999,2\n", "frames; the limit is 10,000,000"),
        (",".join(f"c{at}" for at in range(3001)), "3,001 columns; the limit"),
        ("v,café\n1,2\n".encode("cp1252"), "line 1: not UTF-8"),
        ("a_x,a_y,a_x,a_y\n1,2,3,4\n", "line 1: two columns are named 'a_x'"),
        ("start,stop\n1,2\n", "holds labels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_table_gets_its_place_and_its_cause(folder, text, message):
    folder.write("poses/trial.csv", text)
    with pytest.raises(InputError, match=rf"trial\.csv.*{message}"):
        folder.tracks()


def test_an_h5_file_that_is_too_large_or_cut_short_is_refused(folder):
    path = folder.path / "trial.h5"
    with h5py.File(path, "w") as file:
        file.create_dataset("tracks", (2, 2, 3, 10**10), "f8", chunks=True)
        file["node_names"] = [b"a", b"b", b"c"]
    with pytest.raises(InputError, match="10,000,000,000 frames; the limit"):
        folder.tracks()
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cut short"):
        folder.tracks()


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("openfield_dlc_inference_example_missingdata.csv", (2330, 1, 4)),
        ("predictions.analysis.h5", (3000, 2, 13)),
    ],
)
def test_real_tracks_are_checked_without_labels(shared_data, file, shape):
    found = progsmith.check(shared_data / "poses" / "formats" / file)
    assert (found["frames"], len(found["coverage"]), found["coverage"][0]["parts"]) == shape
    assert 0.9 < found["coverage"][0]["coverage"] < 1
