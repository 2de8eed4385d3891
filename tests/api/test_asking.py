"""The built-in run, as a user meets it on the first day."""

import json
import logging
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest
from typer.testing import CliRunner

import progsmith
from progsmith.cli.main import app
from progsmith.store.runs import BUILT_IN

BY_COUNTRY = "What is the total amount for each country?"
ODD = "How is business?"
RETURNED = 'count(where["orders.status", "returned"])'


def rows_of(file, sql):
    with closing(sqlite3.connect(file)) as connection:
        return sorted(map(list, connection.execute(sql)))


def returned(shop):
    return rows_of(shop, "SELECT count(*) FROM orders WHERE status = 'returned'")[0][0]


def command(*words, typed=None, status=0):
    result = CliRunner().invoke(app, [*map(str, words)], typed, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


def taught(name="shop"):
    return [*map(json.loads, Path(f"{name}.questions.jsonl").read_text("utf-8").splitlines())]


def test_an_answer_has_its_reading_its_sql_and_other_readings(shop):
    reply = progsmith.ask(shop, BY_COUNTRY)
    plain = "SELECT country, sum(amount) FROM orders JOIN customers c ON c.id = customer_id"
    assert reply["answer"] == rows_of(shop, f"{plain} GROUP BY 1") == rows_of(shop, reply["sql"])
    assert reply["reading"] == "The sum of orders' amount, for each customers' country."
    assert reply["sure"] and 1 <= len(reply["others"]) <= 3
    assert all(other["answer"] != reply["answer"] for other in reply["others"])


def test_the_command_loads_nothing_heavy_and_writes_nothing(shop):
    words = sys.executable, "-X", "importtime", "-m", "progsmith", "ask", shop, BY_COUNTRY
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "numpy" in imported
    assert not imported & {"prefect", "sentence_transformers", "torch", "transformers"}
    assert done.stdout.startswith("The sum of orders' amount") and "SELECT" in done.stdout
    assert os.listdir() == ["shop.sqlite"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("question", "word"),
    [
        ("What is the total profit for each country?", "profit"),
        ("How many orders came from Portugal?", "Portugal"),
        ("What is the kurtosis of the amount?", "kurtosis"),
    ],
)
def test_it_leads_with_the_words_that_it_could_not_place(shop, question, word):
    reply = progsmith.ask(shop, question)
    assert not reply["sure"] and word in reply["unknown_words"]
    first = command("ask", shop, question).splitlines()[0]
    assert first.startswith("Not sure") and f'"{word}"' in first


def test_a_table_with_no_rows_gives_no_answer(shop):
    Path("stock.csv").write_text("Product,Stock\n")
    reply = progsmith.ask("stock.csv", "Which product has the highest stock?")
    assert (reply["answer"], reply["sure"]) == (None, False)


def test_a_reply_shows_itself_in_a_notebook_and_converts_to_a_table():
    table = pa.table({"<b>town</b>": ["<i>Oslo", "Rome", "Rome"], "sales": [1, 2, 4]})
    reply = progsmith.ask(table, "What is the total sales for each town?")
    assert reply.to_arrow().to_pydict() == {"<b>town</b>": ["<i>Oslo", "Rome"], "sum sales": [1, 6]}
    page = reply._repr_html_()
    assert "<td>&lt;i&gt;Oslo</td>" in page and "SELECT" in page and "<b>town" not in page
    assert json.loads(json.dumps(reply)) == reply
    with pytest.raises(progsmith.InputError, match="save these tables in a file"):
        progsmith.teach(table, "How many?", 3)


def test_a_reply_converts_to_a_data_frame():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"town": ["Oslo", "Rome", "Rome"], "sales": [1, 2, 4]})
    reply = progsmith.ask(frame, "What is the total sales for each town?")
    assert reply.to_pandas().to_dict("list") == {"town": ["Oslo", "Rome"], "sum sales": [1, 6]}


def test_a_taught_program_is_followed_at_once_and_when_the_data_changes(shop):
    progsmith.teach(shop, ODD, program=RETURNED)
    line = {"question": ODD, "input": "shop.sqlite", "answer": returned(shop), "program": RETURNED}
    assert taught() == [line]
    with closing(sqlite3.connect(shop)) as connection, connection:
        connection.execute("UPDATE orders SET status = 'returned' WHERE id < 100")
    reply = progsmith.ask(shop, "how is business")
    assert (reply["answer"], reply["sure"]) == (returned(shop), True)
    assert reply["answer"] != line["answer"]


def test_a_taught_answer_finds_its_program_and_replaces_only_its_own_line(shop):
    mine = '{"question": "Mine?",   "answer": 1, "note": "kept"}'
    Path("shop.questions.jsonl").write_text(f"\ufeff{mine}\r\n\r\n", encoding="utf-8")
    question = "How many orders came back?"
    progsmith.teach(shop, question, 400)
    lesson = progsmith.teach(shop, question, str(returned(shop)))
    assert "status is returned" in lesson["reading"]
    assert progsmith.ask(shop, question)["answer"] == returned(shop)
    assert [line["question"] for line in taught()] == ["Mine?", question]
    assert Path("shop.questions.jsonl").read_text("utf-8").startswith(mine)


def test_an_answer_that_no_program_gives_is_named_and_never_sure(shop):
    assert progsmith.teach(shop, BY_COUNTRY, "Atlantis")["program"] is None
    reply = progsmith.ask(shop, BY_COUNTRY)
    assert not reply["sure"] and "shop.questions.jsonl, line 1" in reply["doubt"]


def test_a_bad_lesson_is_refused_with_its_place(shop):
    with pytest.raises(progsmith.InputError, match="no column"):
        progsmith.teach(shop, ODD, program='sum(numbers["orders.nothing"], all)')
    assert not Path("shop.questions.jsonl").exists()
    Path("shop.questions.jsonl").write_text(json.dumps({"question": ODD, "program": "cout(all)"}))
    assert "shop.questions.jsonl, line 1" in command("ask", shop, ODD, status=2)


@pytest.mark.parametrize("written", ['"orders.amount" = "sales"', 'orders.amount = ["sales"]'])
def test_a_name_joins_the_users_own_file(shop, written):
    (file := Path("shop.progsmith.toml")).write_text(f"# Mine.\n[names]\n{written}\n")
    assert progsmith.add_name(shop, "moolah", "Amount")["means"] == "orders.amount"
    names = tomllib.loads(text := file.read_text())["names"]
    assert text.startswith("# Mine.") and len(names) == 1
    assert (names.get("orders.amount") or names["orders"]["amount"]) == ["sales", "moolah"]
    [[total]] = rows_of(shop, "SELECT sum(amount) FROM orders")
    assert progsmith.ask(shop, "What is the total moolah?")["answer"] == total
    with pytest.raises(progsmith.InputError, match="no column is named 'Amont'"):
        progsmith.add_name(shop, "dough", "Amont")


def test_the_prompt_teaches(shop):
    second = progsmith.ask(shop, ODD)["others"][0]
    lines = [
        ODD,
        "2",
        "How many orders came back?",
        f"= {returned(shop)}",
        '"units" means quantity',
    ]
    printed = command("ask", shop, typed="\n".join(lines))
    assert f"Read as: {second['reading']}" in printed and "means orders.quantity" in printed
    assert [line["answer"] for line in taught()] == [second["answer"], returned(shop)]
    assert "Ask a question first" in command("ask", shop, typed="2", status=2)


def test_the_prompt_learns_and_then_answers_with_the_new_run(shop, prefect_url):
    assert "taught" in command("ask", shop, typed="learn", status=2)
    progsmith.teach(shop, ODD, program=RETURNED)
    printed = command("ask", shop, "--json", typed=f"learn\n{ODD}")
    [run] = progsmith.runs()
    assert run["rounds"] and run["run"] in printed and json.dumps(RETURNED) in printed


def test_a_runs_name_wins_over_a_files_and_a_missing_file_is_named(shop):
    assert "nothing.csv" in command("ask", "nothing.csv", ODD, status=2)
    assert "No run named 'nothing'" in command("ask", "nothing", ODD, status=2)
    shutil.copy(shop, "pretrained")
    assert "Give --input" in command("ask", "pretrained", ODD, status=2)


def test_the_built_in_run_is_read_like_any_other_and_never_changed(shop):
    before = {file: file.stat().st_mtime_ns for file in BUILT_IN.rglob("*")}
    Path("questions.jsonl").write_text(json.dumps({"question": "How many products are there?"}))
    command("predict", "pretrained", ".", "--out=out.jsonl")
    assert json.loads(Path("out.jsonl").read_text())["prediction"] == 7
    assert "finished" in command("show", "pretrained")
    command("report", "pretrained", "--out=report.html")
    for words in ["delete", "--yes"], ["compact"], ["resume"], ["pin", ODD, "count(all)"]:
        assert "is built in" in command(words[0], "pretrained", *words[1:], status=2)
    assert {file: file.stat().st_mtime_ns for file in BUILT_IN.rglob("*")} == before


def test_the_built_in_run_is_small_and_holds_no_question_or_path():
    files = {file.name: file for file in BUILT_IN.rglob("*") if file.is_file()}
    assert sum(file.stat().st_size for file in files.values()) < 25e6
    assert {name for name in files if name.endswith(".parquet")} == {"rounds.parquet"}
    spec = json.loads(files["run.json"].read_text())
    assert spec["spelling"]["words"] == {} and spec["data"] == {"path": "(built in)"}


def test_one_command_learns_what_was_taught(shop, prefect_url, caplog, monkeypatch):
    # Importing Prefect takes the handlers off the root logger.
    monkeypatch.setattr(logging.getLogger("progsmith"), "handlers", [caplog.handler])
    Path("unrelated.csv").write_bytes(b"\0")
    progsmith.teach(shop, ODD, program=RETURNED)
    progsmith.teach(shop, "Where is the moon?", "Atlantis")
    before = progsmith.ask(shop, BY_COUNTRY)
    run = progsmith.learn("shop.questions.jsonl", workers=1)
    shown = run.show()
    assert (shown["solved"], shown["unsolved"], shown["validation"]) == (1, 1, None)
    assert 'No program gives the answer to "Where is the moon?"' in caplog.text
    assert "unrelated" not in caplog.text
    Path("shop.questions.jsonl").unlink()
    assert run.ask(ODD, shop)["answer"] == returned(shop)
    after = run.ask(BY_COUNTRY, shop)
    assert (after["answer"], after["sure"]) == (before["answer"], True)
    assert "Portugal" in run.ask("How many orders came from Portugal?", shop)["unknown_words"]
