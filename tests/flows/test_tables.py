"""Runs whose programs are built from the leaves up: on tables, on facts, and on many values."""

import json
import random
import re
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pytest

import progsmith
from progsmith.data.answers import normalise, same_answer
from progsmith.jobs.registry import open_store
from progsmith.search.questions.engines.builder import engine

EXAMPLES = Path(__file__).parents[2] / "examples"
PEAKS = EXAMPLES / "peaks" / "peaks.csv"
QUICK = {"builder.encoder": "", "validation.size": 20}


def write_questions(folder, pairs):
    lines = (json.dumps({"question": question, "answer": answer}) for question, answer in pairs)
    (folder / "questions.jsonl").write_text("\n".join(lines))


@pytest.fixture(scope="module")
def home(cli, tmp_path_factory):
    """A folder with sample tables, and the run "cut": killed, and resumed on two workers."""
    home = tmp_path_factory.mktemp("tables")
    progsmith.generate("tables", home / "data", size=144)
    changes = [f"--set={name}={value}" for name, value in QUICK.items()]
    process = cli.start("learn", "data", "--run=cut", "--rounds=4", *changes, cwd=home)
    next(line for line in process.stderr if "round 2," in line)
    process.kill()
    process.communicate()
    assert progsmith.runs(home / "progsmith-store")[0]["status"] == "interrupted"
    progsmith.resume("cut", workers=2, store=home / "progsmith-store")
    return home


@pytest.fixture
def run(home, tmp_path):
    return progsmith.load("cut", store=shutil.copytree(home / "progsmith-store", tmp_path / "copy"))


def test_a_killed_run_equals_an_unbroken_one(home, tmp_path):
    progsmith.learn(home / "data", run="cut", rounds=4, workers=1, settings=QUICK, store=tmp_path)
    stores = tmp_path, home / "progsmith-store"
    for view in "searches", "fits", "nodes", "edges":
        query = f"FROM {view} ORDER BY ALL"
        np.testing.assert_equal(*(progsmith.sql(query, store=store) for store in stores))
    np.testing.assert_equal(*(open_store(store).run("cut").weights() for store in stores))


def test_new_tables_are_answered_with_sql_that_gives_the_same_answer(run, tmp_path):
    data = progsmith.generate("tables", tmp_path / "new", size=48, seed=7)
    assert run.evaluate(data)["accuracy"] > 0.5
    reply = run.ask("Which mountain has the lowest height?", PEAKS)
    assert reply["cells"] and 1 <= len(reply["others"]) <= 3
    for found in reply, *reply["others"]:
        assert same_answer(duckdb.sql(found["sql"]).fetchall(), normalise(found["answer"]))
    assert all(other["answer"] != reply["answer"] for other in reply["others"])


def test_a_run_that_reranks_resumes_to_the_same_weights(tmp_path, monkeypatch, prefect_url):
    monkeypatch.setattr(engine, "_FEWEST_FITS_TO_RERANK", 4)
    data, store = progsmith.generate("tables", tmp_path / "data", size=12), tmp_path / "store"
    given, quick = {"store": store, "workers": 1}, {"builder.networks": 1, "builder.passes": 1}
    progsmith.learn(data, run="whole", rounds=3, settings=quick, **given)
    progsmith.learn(data, run="cut", rounds=2, settings=quick, **given)
    run = progsmith.resume("cut", rounds=3, **given)
    whole, cut = (open_store(store).run(name).weights() for name in ("whole", "cut"))
    assert whole["reranker/steps"] >= 2
    np.testing.assert_equal(whole, cut)
    assert run.ask("Which mountain has the lowest height?", PEAKS)["answer"] is not None


def test_a_bound_program_can_be_pinned_and_rejected(run):
    question = "Where is K2?"
    program = 'values(column["Range"], where["Mountain", "K2"])'
    with pytest.raises(progsmith.InputError, match="Give the program"):
        run.pin(question)
    assert run.pin(question, program)["program"] == program
    assert run.ask(question, PEAKS)["answer"] == "Karakoram"
    run.forget(question)
    present = run.ask(question, PEAKS)["program"]
    run.reject(question, present)
    assert run.ask(question, PEAKS)["program"] != present


def test_a_training_question_is_answered_by_its_stored_program(home, run):
    query = """
        SELECT question, input, questions.program FROM questions JOIN fits USING (search_id)
        WHERE weight > 0.6 AND input LIKE 'players-%' AND question IN (
            SELECT question FROM questions GROUP BY ALL HAVING count(*) = 1
        ) ORDER BY question_id
    """
    row = progsmith.sql(query, store=home / "progsmith-store")[0]
    reply = run.ask(row["question"], home / "data" / "inputs" / f"{row['input']}.csv")
    assert reply["program"] == row["program"]
    assert run.reject(row["question"])["reject"] == row["program"]


def test_the_report_draws_bound_programs(home, tmp_path):
    page = progsmith.report("cut", tmp_path / "cut.html", store=home / "progsmith-store")
    assert re.search(r'>column<tspan[^>]*> "\w+"<', page.read_text(encoding="utf-8"))


def test_the_facts_example_learns_a_library(tmp_path, prefect_url):
    rng = random.Random(0)
    authors = [first + last for first in ("ana ", "bo ", "cy ") for last in ("li", "ng", "roy")]
    books = {f"volume {letter}{n}": rng.choice(authors) for letter in "abc" for n in range(9)}
    pages = dict(zip(books, rng.sample(range(90, 900), len(books)), strict=True))
    facts = {
        "names": {name: name for name in [*authors, *books]},
        "kinds": {"author": authors, "book": [*books]},
        "relations": {"written_by": [*books.items()]},
        "measures": {"pages": pages},
    }
    (tmp_path / "facts.json").write_text(json.dumps(facts))
    pairs = [(f"Who wrote {book}?", author) for book, author in books.items()]
    pairs += [(f"How long is {book}?", count) for book, count in pages.items()]
    for author in sorted({*books.values()}):
        written = [book for book in books if books[book] == author]
        pairs.append((f"Which books did {author} write?", written))
        pairs.append((f"What is the longest book by {author}?", max(written, key=pages.get)))
    rng.shuffle(pairs)
    write_questions(tmp_path, pairs[12:])
    given = {"language": EXAMPLES / "facts.py", "store": tmp_path / "store", "workers": 1}
    run = progsmith.learn(tmp_path, rounds=4, settings=QUICK | {"builder.size": 4}, **given)
    write_questions(tmp_path, pairs[:12])
    assert run.evaluate(tmp_path)["accuracy"] > 0.9
    assert len((EXAMPLES / "facts.py").read_text().splitlines()) < 100


def test_values_past_the_limit_on_modules_are_bound_by_their_names(tmp_path, prefect_url):
    rows = (f"town{n},{n % 7 + n}\n" for n in range(1000))
    (tmp_path / "sales.csv").write_text("town,price\n" + "".join(rows))
    write_questions(tmp_path, [(f"Total price in town{n}?", n % 7 + n) for n in range(20)])
    given = {"language": EXAMPLES / "table.py", "store": tmp_path / "store", "workers": 1}
    run = progsmith.learn(tmp_path, rounds=1, settings=QUICK | {"builder.size": 3}, **given)
    reply = run.ask("Total price in town900?", tmp_path / "sales.csv")
    assert reply["program"] == 'total(column[price], where["town", "town900"](everything))'
    assert reply["answer"] == 904
