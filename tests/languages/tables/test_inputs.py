import hashlib
import json
from types import SimpleNamespace

import pytest

import progsmith
from progsmith.common.addresses import passwords_in, without_password
from progsmith.common.errors import InputError
from progsmith.jobs.questions.model import Model
from progsmith.languages.dataset import read_data
from progsmith.languages.language import Language
from progsmith.languages.tables.folder import recognise
from progsmith.languages.tables.language import language

SHOP = """
    CREATE TABLE towns (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO towns VALUES (1, 'Oslo');
    CREATE TABLE visits (town_id INT, day DATE); INSERT INTO visits VALUES (1, '2024-01-31');
"""
PRICES = "Item,Price\nPen,2\nInk,3\nTotal,5\n"


def read(folder, *names):
    lines = (json.dumps({"question": "How many?", "input": name, "answer": 1}) for name in names)
    (folder / "questions.jsonl").write_text("\n".join(lines))
    assert recognise(folder)
    return read_data(language, folder, need_answers=True)


def test_an_input_is_a_file_with_or_without_its_ending_or_a_folder(make_database, tmp_path):
    make_database(SHOP), make_database(SHOP, name="unused")
    make_database(SHOP, name="odd").rename(tmp_path / "odd.data")
    (tmp_path / "stock").mkdir()
    for file in "prices.csv", "stock/a.csv", "stock/b.csv":
        (tmp_path / file).write_text(PRICES)
    (tmp_path / "bad.db").write_text("no")
    data = read(tmp_path, "SHOP.sqlite", "shop", "prices", "Stock", "odd", "bad")
    assert [e.input for e in data.examples] == ["shop", "shop", "prices", "stock", "odd", "bad"]
    assert {name: [*database.tables] for name, database in data.inputs.items()} == {
        "shop": ["towns", "visits"],
        "odd": ["towns", "visits"],
        "prices": ["prices"],
        "stock": ["a", "b"],
    }
    assert "not a SQLite" in data.fault(data.examples[-1])
    assert "not read as inputs: unused.sqlite" in data.inputs.warnings[0]


def test_the_one_database_need_not_be_named(make_database, tmp_path):
    make_database(SHOP)
    assert read(tmp_path, None).examples[0].input == "shop"


def test_a_files_fingerprint_is_of_its_bytes_and_its_glossary(tmp_path):
    (file := tmp_path / "prices.csv").write_text(PRICES)
    plain = {"prices": hashlib.sha256(file.read_bytes()).hexdigest()}
    assert read(tmp_path, "prices").inputs.fingerprints == plain
    (tmp_path / "prices.progsmith.toml").write_text('[names]\nItem = "thing"')
    found = read(tmp_path, "prices").inputs
    assert found.fingerprints != plain and found.fingerprints.keys() == plain.keys()
    assert not any("toml" in warning for warning in found.warnings)


def test_nothing_that_a_run_keeps_has_the_password(make_database, tmp_path):
    url = make_database(SHOP, "postgres")
    (folder := tmp_path / "data").mkdir()
    data = read(folder, url, url + "_none")
    assert [*data.inputs] == [data.examples[0].input] == [without_password(url)]
    kept = data, vars(data.inputs), data.inputs.contents(), progsmith.check(url)
    assert passwords_in(url)["password"] not in repr(kept)
    assert read(folder, url).inputs.fingerprints == data.inputs.fingerprints


def test_check_lists_tables_that_have_no_questions(make_database, tmp_path):
    found = progsmith.check(make_database(SHOP))
    assert [(t["table"], t["rows"], t["columns"]) for t in found["tables"]] == [
        ("towns", 1, {"id": "number", "name": "text"}),
        ("visits", 1, {"town_id": "number", "day": "date"}),
    ]
    link = {"input": "shop", "from": "visits.town_id", "to": "towns.id", "found": "inferred"}
    assert found["links"] == [link]
    (tmp_path / "prices.csv").write_text(PRICES)
    for where in tmp_path, tmp_path / "prices.csv":
        [table], [note] = map(progsmith.check(where).get, ["tables", "warnings"])
        assert (table["rows"], table["left_out"], "'Total' on line 4" in note) == (2, 1, True)


@pytest.mark.parametrize("header", ["frame,note", "nose_x,nose_y", "speed,pulse"])
def test_check_leaves_a_recording_to_its_own_job(tmp_path, header):
    (file := tmp_path / "walk.csv").write_text(f"{header}\n0,1\n1,5\n2,3\n")
    assert progsmith.check(file)["language"] == "poses"
    assert progsmith.check(file, language="tables")["tables"][0]["rows"] == 3


def test_the_last_input_is_kept_until_it_or_its_glossary_changes(tmp_path):
    model = SimpleNamespace(language=language, _last_read=(None, None))
    (tmp_path / "a.csv").write_text(PRICES)
    last = Model.inputs_in(model, tmp_path)
    for name, text in ("b.csv", PRICES), ("a.csv", "Item\nPen\n"), ("progsmith.toml", "[names]"):
        assert Model.inputs_in(model, str(tmp_path)) is last
        (tmp_path / name).write_text(text)
        assert last is not (last := Model.inputs_in(model, tmp_path))


def test_other_languages_take_only_files():
    with pytest.raises(InputError, match="from a file"):
        Language("plain", input=str).read_inputs("postgresql://localhost/shop")
