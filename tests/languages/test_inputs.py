import gzip
import json
from pathlib import Path

import pytest

import progsmith
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.registry import adopt
from progsmith.languages.dataset import read_data

EXAMPLE = Path(__file__).parents[2] / "examples" / "table.py"
TABLE = b"town,price\nLima,2\n"


def read(folder, *names):
    rows = ({"question": "Count?", "input": name, "answer": 1} for name in names)
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return read_data(question_language(adopt(EXAMPLE)), folder, need_answers=True)


def test_a_file_that_is_passed_over_is_named(tmp_path):
    for name in "sales.csv", "sales.csv.gz", "notes.docx", ".hidden", "table.py":
        (tmp_path / name).write_bytes(TABLE)
    assert list(read(tmp_path, None).inputs) == ["sales"]
    assert progsmith.check(tmp_path, language=EXAMPLE)["warnings"] == [
        f"{tmp_path}: not read as inputs: notes.docx, sales.csv.gz"
    ]


@pytest.mark.parametrize("spelling", ["old", "OLD.csv.gz"])
def test_a_compressed_table_is_read_when_a_question_names_it(tmp_path, spelling):
    (tmp_path / "new.csv").write_bytes(TABLE)
    (tmp_path / "old.csv.gz").write_bytes(gzip.compress(TABLE))
    data = read(tmp_path, "new", spelling)
    assert data.inputs[data.examples[1].input] == data.inputs["new"]


def test_one_bad_table_leaves_out_only_its_own_questions(tmp_path):
    (tmp_path / "good.csv").write_bytes(TABLE)
    (tmp_path / "bad.parquet").write_bytes(TABLE)
    data = read(tmp_path, "good", "bad")
    assert [bool(data.fault(example)) for example in data.examples] == [False, True]
    why, total = progsmith.check(tmp_path, language=EXAMPLE)["warnings"]
    assert "line 2" in why and "bad.parquet" in why and "1 of 2 examples are left out" in total

    (tmp_path / "good.csv").unlink()
    with pytest.raises(progsmith.InputError, match=r"bad\.parquet"):
        read(tmp_path, "bad")


def test_a_question_must_name_its_input_where_there_are_several(tmp_path):
    for name in "a.csv", "b.csv":
        (tmp_path / name).write_bytes(TABLE)
    with pytest.raises(progsmith.InputError, match="line 2: 'input' is missing"):
        read(tmp_path, "a", None)


def test_check_says_on_which_line_a_header_is(tmp_path):
    (tmp_path / "sales.csv").write_bytes(b"Sales\n\n" + TABLE)
    assert read(tmp_path, None).inputs["sales"] == ({"town": "Lima", "price": 2},)
    [warning] = progsmith.check(tmp_path, language=EXAMPLE)["warnings"]
    assert warning.endswith("sales.csv: the header is on line 3")


@pytest.mark.parametrize(("words", "is_reported"), [(100, False), (101, True)])
def test_a_question_that_is_too_long_to_read_whole_is_reported(tmp_path, words, is_reported):
    (tmp_path / "sales.csv").write_bytes(TABLE)
    (tmp_path / "questions.jsonl").write_text(json.dumps({"question": "a " * words, "answer": 1}))
    warning = (
        f"{tmp_path / 'questions.jsonl'}, line 1: only the first 100 of its 101 words are read"
    )
    assert progsmith.check(tmp_path, language=EXAMPLE)["warnings"] == [warning] * is_reported
