import gzip
import json
from pathlib import Path

import pytest

import progsmith
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.registry import adopt
from progsmith.languages.dataset import read_data
from progsmith.languages.inputs import READERS

EXAMPLE = Path(__file__).parents[2] / "examples" / "table.py"
TABLE = b"town,price\nLima,2\n"
read_rows = READERS[".csv"]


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


def test_a_table_as_a_spreadsheet_saves_it_is_the_same_table(tmp_path):
    (tmp_path / "clean.csv").write_text("town,price\nLima,1.5\nOslo,\n")
    saved = "\ufeffSales;\r\ntown;price\r\nLima;1,5\r\n;\r\nOslo;\r\n"
    (tmp_path / "saved.csv").write_text(saved, encoding="utf-8", newline="")
    rows = ({"town": "Lima", "price": 1.5}, {"town": "Oslo", "price": None})
    assert read_rows(tmp_path / "clean.csv") == read_rows(tmp_path / "saved.csv") == rows
    assert READERS[".xlsx"] is READERS[".tsv.gz"] is read_rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("town,size\nLima,38\n", []),
        ("Sales\n\ntown,size\nLima,38\n", ["the header is on line 3"]),
        ("a,,a,\n1,2,3,\n", ["it is called 'column_2'", "it is called 'a_2'"]),
        ("size\n38\n40\nXL\n", ["line 4: 'XL' in column 'size' is not a number"]),
        ("town,size\nLima,38\nTOTAL:,38\n", ["line 3: totals are left out"]),
    ],
)
def test_notes_say_what_could_surprise(tmp_path, text, expected):
    (tmp_path / "a.csv").write_text(text)
    _, found = read_rows.with_notes(tmp_path / "a.csv")
    assert all(part in note for part, note in zip(expected, found, strict=True))
