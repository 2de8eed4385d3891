import gzip

import numpy as np
import pytest

import progsmith
from progsmith.common.errors import InputError
from progsmith.data.sequences.arrays import unusable_examples
from progsmith.data.sequences.folder import read_folder

HEADER = "# Two walks\n@problemName Gait\n@univariate false\n@classLabel true Walk Run\n@data\n"
TS = HEADER + "1,2,3:4,5,6:Walk\n7,8:9,10:Run\n"
TSV = "1\t0.5\t1.5\t2.5\n-1\t3.5\t4.5\tNaN\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Gait").mkdir()
    return tmp_path / "Gait"


def read(folder, text, name="Gait_TRAIN.ts"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_folder(folder, need_labels=True)


def series_of(data):
    return [series[:end].T.tolist() for series, end in zip(data.frames, data.lengths, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        TS,
        "\ufeff" + TS.replace("\n", "\r\n"),
        TS.replace("\n", " \n\n").replace(",", ", "),
        TS.replace("#", "%").replace("@classLabel true", "@CLASSLABEL\tTrue").replace(":W", ":w"),
        TS.replace("7,8:9,10", "7,8,?:9,10,NaN"),
        TS.encode("utf-16"),
    ],
)
def test_a_ts_file_gives_uneven_channels_however_it_was_saved(folder, text):
    data = read(folder, text)
    assert series_of(data) == [[[1, 2, 3], [4, 5, 6]], [[7, 8], [9, 10]]]
    assert data.labels.tolist() == ["Walk", "Run"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Gait_TRAIN.tsv", TSV),
        ("Gait_TRAIN.tsv", TSV.replace("NaN", "NA").replace("-1\t3.5", '"-1"\t"3.5"')),
        ("Gait_TRAIN.tsv", TSV.replace("3.5", "35e\N{MINUS SIGN}1")),
        ("gait_train.TSV", "\n" + TSV.replace("\tNaN", "").replace("-1\t", "-1.0e+00\t")),
        ("Gait_TRAIN.tsv.gz", gzip.compress(TSV.replace("NaN", "").encode(), mtime=0)),
    ],
)
def test_a_tsv_file_has_its_label_first_and_padding_last(folder, name, text):
    data = read(folder, text, name)
    assert series_of(data) == [[[0.5, 1.5, 2.5]], [[3.5, 4.5]]]
    assert data.labels.tolist() == [1, -1]
    assert progsmith.check(folder)["language"] == "sequences"
    assert progsmith.check(folder / name, language="sequences")["classes"] == {"-1": 1, "1": 1}


def test_missing_values_are_interpolated_and_counted(folder, caplog):
    data = read(folder, HEADER + "?,2,?,NaN,8:1,,3:Walk\n")
    assert series_of(data) == [[[2, 2, 4, 6, 8], [1, 2, 3, 3, 3]]]
    assert "filled in 6 missing value(s)" in caplog.text


def test_a_channel_with_no_value_stops_learning_but_only_its_own_prediction(folder):
    with pytest.raises(InputError, match="line 7: has a channel with no values"):
        read(folder, TS.replace("9,10", "?,?"))
    data = read_folder(folder, need_labels=False, allow_gaps=True)
    assert list(unusable_examples(data)) == [1]


@pytest.mark.parametrize(
    ("declared", "labels"), [("1 2", [1, 1]), ("1 x", ["1", "1"]), ("1 01", ["1", "1"])]
)
def test_the_header_settles_whether_labels_are_numbers(folder, declared, labels):
    text = f"@classLabel true {declared}\n@data\n1,2:1\n3,4:1\n"
    assert read(folder, text).labels.tolist() == labels


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7,8", "7,x", "line 7: 'x' is not a number"),
        (":9,10", "", "line 7: has 1 channel"),
        (":9,10:Run", "", "line 7: expected values, a colon and then a label"),
        (":Run", ":Hop", "line 7: the label 'Hop' is not in @classLabel Walk Run"),
        (":Run", ":?", "line 7: has no label"),
        ("@univariate false", "@univariate true", "line 6: has 2 channel"),
        ("@univariate false", "@equalLength true", "line 7: has 2 values in a channel"),
        ("@univariate false", "@univariate", "@univariate must be followed by true or false"),
        ("@univariate false", "@timeStamps true", "line 6: expected pairs such as"),
        ("@classLabel true Walk Run", "@targetLabel true", "line 6: '.*' is not a number"),
        ("true Walk Run", "false", "has no labels"),
        ("@data\n", "", "line 5: expected a tag"),
        (TS, HEADER, "holds no examples"),
        (TS, "", "has no line that says @data"),
    ],
)
def test_a_fault_is_named_with_its_place(folder, old, new, message):
    with pytest.raises(InputError, match=f"Gait_TRAIN.ts.*{message}"):
        read(folder, TS.replace(old, new))


def test_a_header_that_numbers_the_columns_is_not_taken_for_an_example(folder):
    with pytest.raises(InputError, match="line 1: only numbers the columns"):
        read(folder, "0\t1\t2\t3\t4\t5\n" + TSV, "Gait_TRAIN.tsv")


def test_a_file_with_no_labels_keeps_its_last_channel(folder):
    (folder / "new.ts").write_text("@classLabel false\n@data\n1,2:3,4\n")
    assert series_of(read_folder(folder / "new.ts", need_labels=False)) == [[[1, 2], [3, 4]]]
    assert "only predict" in progsmith.check(folder / "new.ts")["warnings"][0]


def test_one_long_series_among_many_is_refused_before_it_is_padded(folder):
    text = "1\t" + "\t".join(["0.5"] * 100_000) + "\n" + "2\t1.5\n" * 3000
    with pytest.raises(InputError, match="100,000 frames of example 0"):
        read(folder, text, "Gait_TRAIN.tsv")


def test_a_folder_gives_its_own_problem_or_asks_which(folder):
    (folder / "Gait_eq_TRAIN.ts").write_text(TS.replace("7,8:9,10", "7,8,8:9,10,10"))
    assert read(folder, TS).lengths.tolist() == [3, 2]
    with pytest.raises(InputError, match="holds no NAME_TEST"):
        read_folder(folder, need_labels=True, split="TEST")
    with pytest.raises(InputError, match="several problems"):
        read_folder(folder.rename(folder.with_name("other")), need_labels=True)


def test_a_sensors_table_of_such_a_name_is_still_a_recording(folder):
    rows = "".join(f"{at / 10}\t{np.sin(at)}\t{'ab'[at // 50 % 2]}\n" for at in range(400))
    (folder / "walk_train.tsv").write_text("time\tspeed\tlabel\n" + rows)
    assert progsmith.check(folder)["language"] == "poses"


@pytest.mark.parametrize("tag", ["@classLabel", "@class_label"])
def test_the_colon_that_sktime_writes_before_no_label_is_no_channel(folder, tag):
    (folder / "new.ts").write_text(f"{tag} false\n@data\n1,2:3,4:\r\n")
    assert series_of(read_folder(folder / "new.ts", need_labels=False)) == [[[1, 2], [3, 4]]]


def test_a_label_may_have_spaces_though_they_divide_the_headers_labels(folder):
    header = "@classLabel true Walk Walk up Run\n@data\n"
    labels = read(folder, header + "1,2:walk up\n3,4:Walk\n5,6:Walk up\n").labels
    assert labels.tolist() == ["Walk up", "Walk", "Walk up"]
    for text in (header + "1,2:Run up\n", "@classLabel true 1 2\n@data\n1,2:1 2\n"):
        with pytest.raises(InputError, match="is not in @classLabel"):
            read(folder, text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("\t", ";", "with tabs between"), (".", ",", "'0,5' is not"), ("0.5", "#REF!", "'#REF!' is")],
)
def test_a_tsv_file_that_a_spreadsheet_changed_is_not_taken_for_a_sensor(folder, old, new, message):
    (folder / "Gait_TRAIN.tsv").write_text(TSV.replace(old, new))
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        progsmith.check(folder)


def stamped(tmp_path, *lines):
    path = tmp_path / "Heat_TRAIN.ts"
    path.write_text(
        "\n".join(["@timeStamps true", "@equalLength true", "@targetLabel true", "@data", *lines])
    )
    return read_folder(path, need_labels=True)


def test_readings_are_resampled_at_their_usual_step_in_any_order(tmp_path):
    day = "2007-01-31 09:"
    data = stamped(
        tmp_path,
        f"({day}00:00,1),({day}01:00,2),({day}04:00,8),({day}02:00,?):({day}01:00,5):7",
        f"({day}00+01:00,0), ({day}01+01:00,3):(2007-01-31T08:01Z,4),(2007-01-31T08:00Z,2):-2.5",
    )
    assert (data.step, data.is_numeric, data.labels.tolist()) == (60, True, [7, -2.5])
    assert data.frames[0].T.tolist() == [[1, 2, 4, 6, 8], [5] * 5]
    assert data.frames[1, : data.lengths[1]].tolist() == [[0, 2], [3, 4]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("(0,1),(0,2):1", "two values at one time"),
        ("(0,1),(noon,2):1", "'noon' is not a time"),
        ("(0,1),(1,2),(2,2),(9e9,2):1", "Check its time stamps"),
        ("(0,1),(1):1", "expected pairs"),
    ],
)
def test_a_faulty_time_stamp_is_named_with_its_line(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 5: .*{message}"):
        stamped(tmp_path, line)
