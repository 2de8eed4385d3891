import gzip
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from progsmith import InputError
from progsmith.data.questions import Triplet, conflicts, find_questions, group, read_examples

TRIPLETS = [
    Triplet("Is it red, or not?", ("0", "1"), ("yes", "no")),
    Triplet("How many cafés?", ("17",), (2.0,)),
]
ROWS = [
    {"question": "Is it red, or not?", "input": 0, "answer": "yes"},
    {"question": "How many cafés?", "input": 17, "answer": "2"},
    {"question": "Is it red, or not?", "input": 1, "answer": "no"},
]
LINES = "\n".join(map(json.dumps, ROWS))
CSV = """question,input,answer
"Is it red, or not?",0,yes
How many cafés?,17,2
"Is it red, or not?",1,no
"""


def clevr(**extra):
    rows = [
        {"image_index": r["input"], "question": r["question"], "answer": r["answer"]} for r in ROWS
    ]
    return json.dumps({"questions": [row | extra for row in rows]}).encode()


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content)
    return read_examples(path, need_answers=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.jsonl", LINES.encode()),
        ("q.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig")),
        ("q.jsonl", LINES.encode("utf-16")),
        (
            "q.jsonl",
            '{"question": "Is it red,  or not? ", "inputs": [0, "1"], "answers": [true, false]}\n'
            '{"Question": "How many cafés?", "Input": 17.0, "Answer": 2.0}'.encode(),
        ),
        ("q.json", clevr()),
        ("q.json", clevr(program=[{"function": "scene", "inputs": []}])),
        ("q.json", clevr(program=[{"type": "scene", "inputs": []}])),
        ("q.csv", CSV.encode()),
        ("q.csv", CSV.replace(",yes", ', "yes"').encode()),
        ("q.csv", ("By,Ann,2024\n" + CSV).encode()),
        ("q.csv.gz", gzip.compress(CSV.encode(), mtime=0)),
        ("q.jsonl.gz", gzip.compress(LINES.encode(), mtime=0)),
        (
            "q.csv",
            "My survey;;\r\n\r\nAnswer;QUESTION; Input\r\nTRUE;Is it red, or not?;0\r\n;;\r\n"
            "2;How many cafés?;17\r\nFALSE;Is it red, or not?;1\r\n".encode("utf-8-sig"),
        ),
    ],
)
def test_every_format_gives_the_same_triplets(tmp_path, name, content):
    assert group(read(tmp_path, name, content)) == TRIPLETS


def test_parquet_gives_the_same_triplets(tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "q.parquet")
    assert group(read_examples(tmp_path / "q.parquet", need_answers=True)) == TRIPLETS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.jsonl", LINES[:-9].encode(), r"q\.jsonl, line 3, column \d+: the JSON is cut short"),
        ("q.json", clevr()[:-30], r"q\.json, line 1, column \d+: the JSON is cut short"),
        ("q.parquet", b"PAR1", "not a whole Parquet file"),
        ("q.jsonl", b"", "holds no questions"),
        ("q.jsonl", b"\n[1]", "line 2: expected an object"),
        ("q.jsonl", b"[" * 100_000, "line 1: nested too deeply"),
        ("q.jsonl", b'{"question": "Why?", "input": 1}', "line 1: 'answer' is missing"),
        ("q.jsonl", b'{"question": 3, "input": 1}', "line 1: 'question' is missing"),
        ("q.jsonl", b'{"question": "?", "inputs": [1, 2], "answers": [1]}', "2 inputs, but 1"),
        ("q.jsonl", b'{"question": "?", "input": 1, "answer": [[[1]]]}', "line 1: an answer is"),
        ("q.jsonl", b'{"question": "?", "input": 1, "answer": [[1], 2]}', "lists of one length"),
        ("q.jsonl", json.dumps({"question": "x" * 3000}).encode(), "limit of 2000"),
        ("q.csv", CSV.encode("cp1252"), "line 3: not UTF-8"),
        ("q.csv", CSV.replace('"', "").encode(), "line 2: 4 cells under 3 columns"),
        ("q.csv", b"question;input;answer\nWhy?;1;1,250\n", "line 2: '1,250'.*or thousands"),
        ("q.csv", b"text,input,answer\n", "no header with 'question'"),
        ("q.csv", b"question,answer,input,Answer\n", "line 1: two columns are named 'answer'"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize(
    ("delimiter", "written", "answers"),
    [
        (";", ["2,5", "1,250", "1.000,5", "yes"], [2.5, 1.25, 1000.5, "yes"]),
        (";", ["1,250", "2.5"], [1250, 2.5]),
        (";", ["1.250", "980"], [1250, 980]),
        ("\t", ["1,250", "0,5"], [1.25, 0.5]),
        (",", ['"1,250"', "yes"], [1250, "yes"]),
        (",", ['"3,4"', '"1,2,3"'], ["3,4", "1,2,3"]),
    ],
)
def test_answers_follow_the_files_decimal_mark(tmp_path, delimiter, written, answers):
    rows = [("question", "input", "answer"), *(("Why?", "a", cell) for cell in written)]
    [triplet] = group(read(tmp_path, "q.csv", "\n".join(map(delimiter.join, rows)).encode()))
    assert list(triplet.answers) == answers


def test_a_folders_questions_may_be_packed_but_a_plain_copy_comes_first(tmp_path):
    for name in ("sales.csv", "questions.csv.gz"):
        (tmp_path / name).touch()
    assert find_questions(tmp_path, "train").name == "questions.csv.gz"
    (tmp_path / "questions.csv").touch()
    assert find_questions(tmp_path, "train").name == "questions.csv"


def test_json_questions_load_neither_arrow_nor_openpyxl(tmp_path):
    (tmp_path / "q.jsonl").write_text(LINES)
    script = (
        "import pathlib, sys; sys.modules.update(pyarrow=None, openpyxl=None); "
        "from progsmith.data import questions; import progsmith.languages.inputs; "
        "questions.read_examples(pathlib.Path('q.jsonl'), need_answers=True)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_two_answers_for_one_input_are_reported(tmp_path):
    repeats = [ROWS[0] | {"answer": True}, ROWS[0] | {"answer": "no"}]
    examples = read(tmp_path, "q.jsonl", "\n".join([LINES, *map(json.dumps, repeats)]).encode())
    [conflict] = conflicts(examples)
    assert conflict.startswith("line 5") and conflict.endswith("'yes' at line 1")


def test_a_list_is_a_set_in_every_format(tmp_path):
    rows = [{"question": "Which?", "input": 0, "answer": a} for a in (["b", "A"], ["a"], [])]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "q.parquet")
    together = {"question": "Which?", "inputs": [0] * 3, "answers": [["a", "b"], "a", []]}
    table = b'question,input,answer\nWhich?,0,"[""b"", ""a""]"\nWhich?,0,"[""a""]"\nWhich?,0,[]'
    for examples in (
        read_examples(tmp_path / "q.parquet", need_answers=True),
        read(tmp_path, "q.json", json.dumps(rows).encode()),
        read(tmp_path, "q.jsonl", json.dumps(together).encode()),
        read(tmp_path, "q.csv", table),
    ):
        assert group(examples)[0].answers == (frozenset("ab"), "a", frozenset())
        assert len([*conflicts(examples)]) == 2


def test_other_text_in_brackets_is_text(tmp_path):
    [example] = read(tmp_path, "q.csv", b"question,input,answer\nWhich?,0,[sic]")
    assert example.answer == "[sic]"
