import datetime
import gzip
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import progsmith
from progsmith.data.answers import Spelling
from progsmith.jobs.registry import choose_language
from progsmith.languages.dataset import read_data
from progsmith.languages.tables.language import language

DAYS = [datetime.datetime(2024, 1, 5), datetime.datetime(2024, 2, 6)]
COLUMNS = {"Zip": ["01234", "98765"], "Price": [1250, 0.1], "Day": DAYS}
TEXTS = {
    "a.csv": "Zip,Price,Day,\n01234,1.25e3,2024-01-05,\n98765,0.1,2024-02-06,\n",
    "a.tsv": "Zip\tPrice\tDay\n01234\t1,250\t2024-01-05\n98765\t0.1\t2024-02-06\n",
    "b.csv": "\ufeffSales;;\r\nZip;Price;Day\r\n01234;1.250;2024-01-05\r\n98765;0,1;2024-02-06\r\n",
}
ASKED = '{"question": "How many?", "answer": 1}\n'
ABOUT_A = '{"question": "How many?", "input": "a", "answer": 1}\n'
TABLE, SPLIT = "town,n\nLima,2\n", "question,answer\nHow many?,1\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


@pytest.mark.parametrize("name", [*TEXTS, "a.csv.gz", "a.xlsx", "a.parquet"])
def test_every_format_gives_the_same_answers(tmp_path, read, run, name):
    write(tmp_path, TEXTS)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXTS["a.csv"].encode()))
    prices = pa.array(COLUMNS["Price"], pa.float32())
    pq.write_table(pa.table(COLUMNS | {"Price": prices}), tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    for row in [[*COLUMNS], *zip(*COLUMNS.values(), strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")

    table, spell = read(tmp_path / name), Spelling.of([1]).spell
    assert [[*found.columns] for found in table.tables.values()] == [[*COLUMNS]]
    assert run('sum(numbers["Price"], all)', table) == 1250.1
    assert run('spread(dates["Day"], all)', table) == 32
    firsts = [spell(run(f'values(column["{name}"], first(all))', table)) for name in COLUMNS]
    assert firsts == ["01234", 1250, "2024-01-05"]


def test_long_ids_stay_apart():
    ids = ["12345678901234567890", "12345678901234567891"]
    assert Spelling.of([1]).spell(frozenset(ids)) == ids
    assert Spelling({}, False).spell("01234") == "01234"


def test_a_number_that_nothing_settles_is_an_error(read):
    with pytest.raises(progsmith.InputError, match=r"line 2: '1\.250' .* decimals or thousands"):
        read("town;n\nLima;1.250\nOslo;3\n")


@pytest.mark.parametrize("text", ["town,n\n", "town\n", "town\nLima\n\nOslo\n"])
def test_a_table_may_have_no_rows_or_one_column(tmp_path, text):
    write(tmp_path, {"questions.jsonl": ASKED, "a.csv": text})
    assert progsmith.check(tmp_path)["warnings"] == []
    assert len(progsmith.read_table(tmp_path / "a.csv")) == text.count("\n") - 1


def test_check_passes_on_the_readers_notes_and_no_untrue_one(tmp_path):
    asked = json.dumps({"question": "Which towns?", "answer": ["Lima", "Oslo"]})
    table = "Sales\n\ntown,n\nLima,2\nOslo,XL\nIca,3\nTotal,5\n"
    write(tmp_path, {"questions.jsonl": asked, "a.csv": table, "a.xlsx": "never opened"})
    assert progsmith.check(tmp_path)["warnings"] == [
        f"{tmp_path}: not read as inputs: a.xlsx",
        f"{tmp_path / 'a.csv'}: the header is on line 3",
        f"{tmp_path / 'a.csv'}: left out as totals: 'Total' on line 7",
    ]


def test_another_split_is_no_input(tmp_path):
    write(tmp_path, {"train.csv": SPLIT, "test.csv": SPLIT, "a.csv": TABLE})
    assert [*read_data(language, tmp_path, need_answers=True).inputs] == ["a"]


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"questions.jsonl": ASKED, "a.csv": TABLE}, "tables"),
        ({"questions.jsonl": ABOUT_A, "a.csv": TABLE, "b.csv": TABLE}, "tables"),
        ({"questions.jsonl": ABOUT_A, "inputs/a.tsv": TABLE}, "tables"),
        ({"train.csv": SPLIT, "test.csv": SPLIT, "a.csv": TABLE}, "tables"),
        ({"train.csv": SPLIT, "test.csv": SPLIT}, "arithmetic"),
        ({"questions.jsonl": ASKED, "a.csv": TABLE, "b.csv": TABLE}, "arithmetic"),
        ({"questions.jsonl": ABOUT_A, "scenes.json": "{}", "a.csv": TABLE}, "scenes"),
    ],
)
def test_the_language_of_a_folder(tmp_path, files, name):
    assert choose_language(write(tmp_path, files)) == name


def test_tables_without_questions_are_not_claimed(tmp_path):
    from progsmith.languages.tables.folder import recognise

    write(tmp_path, {"train.csv": TABLE, "walk.csv": TABLE})
    assert not recognise(tmp_path) and not recognise(tmp_path / "walk.csv")


def test_generated_data_is_sound(tmp_path):
    progsmith.generate("tables", tmp_path / "data", size=70)
    found = progsmith.check(tmp_path / "data")
    assert (found["language"], found["examples"], len(found["links"])) == ("tables", 70, 1)
    assert all("left out as totals" in warning for warning in found["warnings"])
