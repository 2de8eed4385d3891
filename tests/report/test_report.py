import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

import progsmith
from progsmith.jobs.registry import open_store
from progsmith.store.writer import create_run, open_writer

SPEC = {"language": "scenes", "strategy": "any", "seed": 0, "data": {"path": "-"}, "settings": {}}
SPEC["schema"] = {"classes": []}
HOSTILE = "</title></style><script>alert(1)</script><img src=x onerror='y'> \"&amp; =1+1 --> ]]>"


class Page(HTMLParser):
    def __init__(self, run, store, tmp_path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(
            progsmith.report(run, tmp_path / "out" / "r.html", store=store).read_text("utf-8")
        )
        self.text = "".join(self.texts)
        self.sections = [value for name, value in self.attributes if name == "id"]
        self.figures = [
            ElementTree.fromstring(base64.b64decode(value.partition(",")[2]))
            for name, value in self.attributes
            if name == "href" and value.startswith("data:image/svg+xml")
        ]

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


def question_rows(question):
    """One search whose winner is two mutations from its seed, by way of an ill-typed program."""
    search = {"search_id": 1, "round": 1, "question_id": 0, "question": question}
    programs = ["count(scene)", "count(exist(scene))", f"count(filter[{question[:20]}](scene))"]
    nodes = [
        {"program": programs[0], "accuracy": 0.25, "mismatches": 0},
        {"program": "exist(scene)", "accuracy": 0.5, "mismatches": 0, "parent": 0},
        {"program": programs[1], "mismatches": 2, "parent": 0},
        {"program": programs[2], "accuracy": 1.0, "mismatches": 0, "parent": 2},
    ]
    result = {"pool": "solved", "program": programs[2], "accuracy": 1.0, "tries": 1, "steps": 3}
    return {
        "rounds": [{"round": 1, "unmet": 0, "unsolved": 0, "solved": 1, "seconds": 2.0}],
        "triplets": [search | {"round": 0, "examples": 4}],
        "searches": [search | result],
        "fits": [search | {"program": programs[2], "weight": 0.125}],
        "nodes": [
            search | node | {"node": at, "visits": 1, "origin": "shortest"}
            for at, node in enumerate(nodes)
        ],
        "edges": [
            search | {"source": source, "target": target, "mutation": mutation}
            for source, target, mutation in [(0, 1, "swap"), (0, 2, "insert"), (2, 3, "swap")]
        ],
    }


def derivation_rows(name):
    weight = {"round": 1, "node": "root", "parent_rule": "", "kept": True}
    scored = [("a[1.0]", 1, 0.5, 0.6), (f"add(a[1.0], {name})", 3, 0.9, 0.2), (name, 5, 0.8, 0.4)]
    return {
        "rounds": [{"round": 1, "seconds": 1.0, "validation": 0.9, "phase": "prune"}],
        "derivations": [
            weight | {"rule": "add", "weight": 0.75},
            weight | {"rule": name, "weight": 0.25, "kept": False},
            weight | {"node": "root/0:x", "parent_rule": "add", "rule": "leaf", "weight": 1.0},
        ],
        "scored": [
            dict(zip(("program", "rules", "score", "penalty"), row, strict=True))
            | {"candidate": at, "round": 1}
            for at, row in enumerate(scored)
        ],
    }


def test_a_question_run_is_reported_with_its_own_figures(cli, learned, tmp_path):
    page, shown = Page("toys", learned, tmp_path), progsmith.load("toys", store=learned).show()
    assert page.sections == [
        *("learning-curves", "pools-over-time", "learned-programs", "from-seed-to-winner"),
        *("size-against-score", "failures", "settings"),
    ]
    assert f"accuracy: {shown['validation']:.1%} after 5 rounds, on 60 examples" in page.text
    assert f"{shown['solved']} Solved, {shown['unsolved']} Unsolved" in page.text
    assert len(page.figures) > 8

    out = tmp_path / "command.html"
    assert cli.json("report", "toys", "--out", out, "--store", learned) == {"wrote": str(out)}
    assert out.read_bytes() == (tmp_path / "out" / "r.html").read_bytes()


def test_a_report_refers_to_nothing_outside_itself(learned, tmp_path):
    page = Page("toys", learned, tmp_path)
    links = [value for name, value in page.attributes if name in ("href", "src")]
    assert links and all(link.startswith(("#", "data:")) for link in links)
    assert "script" not in page.tags and not re.search(r"url\(|@import", page.text)
    assert str(learned.parent) not in page.text


def test_the_path_runs_from_the_seed_to_the_winner(tmp_path):
    create_run(open_store(tmp_path), "one", SPEC, question_rows("red"), None)
    text = Page("one", tmp_path, tmp_path).text
    assert "the winner is 2 mutations from the shortest seed" in text
    steps = ["0seedcount(scene)25.0%", "1insertcount(exist(scene))ill typed"]
    assert "".join([*steps, "2swapcount(filter[red](scene))100.0%"]) in text


def test_a_derivation_run_shows_its_program_and_its_weights(tmp_path):
    create_run(
        open_store(tmp_path), "one", SPEC | {"language": "sequences"}, derivation_rows("b"), None
    )
    page = Page("one", tmp_path, tmp_path)
    assert page.sections == [
        *("the-learned-program", "learning-curves", "size-against-score", "derivation-weights"),
        *("failures", "settings"),
    ]
    assert "Outline150.0%a390.0%add(a, b)Derivation" in page.text
    assert "add75%b25%leaf100%" in page.text


def test_the_best_of_each_size_is_the_one_that_scores_best(tmp_path):
    rows = derivation_rows("b")
    rows["scored"].append(rows["scored"][0] | {"candidate": 3, "score": 0.7, "penalty": 0.65})
    create_run(open_store(tmp_path), "one", SPEC | {"language": "sequences"}, rows, None)
    assert "Outline170.0%a390.0%add(a, b)Derivation" in Page("one", tmp_path, tmp_path).text


def test_a_trusted_program_is_followed_rather_than_a_lucky_one(tmp_path):
    lucky, trusted = question_rows("lucky"), question_rows("trusted")
    trusted["fits"][0]["weight"], trusted["searches"][0]["steps"] = 1.0, 0
    for table in ("searches", "fits", "nodes", "edges"):
        lucky[table] += [row | {"search_id": 0} for row in trusted[table]]
    create_run(open_store(tmp_path), "one", SPEC, lucky, None)
    assert "2swapcount(filter[trusted](scene))" in Page("one", tmp_path, tmp_path).text


def test_a_circuit_run_shows_verdicts_gates_and_counterexamples(tmp_path):
    tries = [
        {"problem": "a", "verdict": "solved", "program": "(and |<i>| (not (f y y y)))", "rules": 7},
        {"problem": "b", "verdict": "solved", "program": "true", "rules": 1, "minimal": True},
        {"problem": "c", "verdict": "infeasible"},
        {"problem": HOSTILE, "verdict": "open", "ran_out": "memory"},
    ]
    refuted = {"round": 1, "problem": HOSTILE, "candidate": 0}
    rows = {
        "sources": [row | {"inputs": 2} for row in tries],
        "tries": [row | {"round": 1, "try": 1, "method": "splitting"} for row in tries],
        "scored": [refuted | {"program": "(or x y)", "rules": 3, "score": 0.75, "penalty": 0.25}],
        "counterexamples": [refuted | {"inputs": "x=1 y=0"}],
    }
    create_run(open_store(tmp_path), "one", SPEC | {"language": "circuits"}, rows, None)
    page = Page("one", tmp_path, tmp_path)
    assert page.sections[:4] == ["verdicts", "circuits", "circuit-sizes", "counterexamples"]
    assert "Solved, of 4 problems2Proved infeasible1Open1" in page.text
    assert "(or x y)75.0%x=1 y=0" in page.text and f"{HOSTILE}21splittingmemory" in page.text
    drawn = [text.text for text in page.figures[1].iterfind(".//{*}text")]
    assert drawn == ["<i>", "y", "y", "y", "f", "and", "out"]
    assert not {"i", "script", "img"} & set(page.tags)


@pytest.mark.parametrize("rows", [{}, {"rounds": [{"round": 1, "validation": float("nan")}]}])
def test_a_run_that_failed_with_nothing_learned_says_why(tmp_path, rows):
    with open_writer(create_run(open_store(tmp_path), "one", SPEC, rows, None)) as writer:
        writer.set_state("failed", "The disk is full.", None)
    page = Page("one", tmp_path, tmp_path)
    assert page.sections == ["failures", "settings"]
    assert "The last command failed: The disk is full." in page.text


@pytest.mark.parametrize("language", ["scenes", "sequences"])
def test_markup_in_users_text_stays_text(tmp_path, language):
    def page(name, text):
        spec = SPEC | {"language": language}
        spec |= {"settings": {text: text}, "schema": {"classes": [text, "b"]}}
        rows = derivation_rows(text) | question_rows(text)
        with open_writer(create_run(open_store(tmp_path), name, spec, rows, None)) as writer:
            writer.set_state("failed", text, None)
        return Page(name, tmp_path, tmp_path)

    hostile, plain = page("a=1+1 @x", HOSTILE + "\x00\u202e"), page("plain", "two words")
    assert set(hostile.tags) == set(plain.tags)
    assert {name for name, _ in hostile.attributes} == {name for name, _ in plain.attributes}
    assert hostile.text.count(HOSTILE + r"\x00\u202e") >= 4 and "a=1+1 @x" in hostile.texts
    assert not any(
        element.tag.endswith("script") for svg in hostile.figures for element in svg.iter()
    )


def test_a_place_that_cannot_be_written_is_named(learned, tmp_path):
    with pytest.raises(progsmith.InputError, match="cannot write there"):
        progsmith.report("toys", tmp_path, store=learned)
