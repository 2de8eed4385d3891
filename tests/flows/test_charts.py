import json
import shutil

import numpy as np
import pytest
from PIL import Image

import progsmith
from progsmith import InputError
from progsmith.jobs.registry import open_store
from progsmith.languages.charts.chart import DOT_LINE, LINE, VERTICAL
from progsmith.languages.charts.generator import draw, make_figure, make_questions
from progsmith.store.writer import Writer

QUICK = {"neighbour.enabled": False, "predictor.enabled": False, "graph.steps": 3}


def write_charts(folder, kinds, endings, seed):
    """Write a chart of each kind, with the questions that have one of these words."""
    (folder / "png").mkdir(parents=True)
    rng, rows, records = np.random.default_rng(seed), [], []
    for number, kind in enumerate(kinds):
        figure = make_figure(kind, rng)
        records.append(
            draw(figure, folder / "png" / f"{number}.png", rng) | {"image_index": number}
        )
        asked = dict.fromkeys(pair for _ in range(4) for pair in make_questions(figure, rng))
        rows += [
            {"question_string": question, "image_index": number, "answer": int(answer)}
            for question, answer in asked
            if any(word in question for word in endings)
        ]
    (folder / "qa_pairs.json").write_text(json.dumps({"qa_pairs": rows}))
    (folder / "annotations.json").write_text(json.dumps(records))
    return folder


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    kinds = [VERTICAL, LINE] * 8
    return write_charts(tmp_path_factory.mktemp("charts"), kinds, ["the maximum?", "less"], 0)


@pytest.fixture(scope="module")
def home(tmp_path_factory, pictures, prefect_url):
    """A store with the run "charts", learned from pixels."""
    store = tmp_path_factory.mktemp("chart-store")
    progsmith.learn(pictures, run="charts", workers=1, settings=QUICK, store=store)
    return store


@pytest.fixture(scope="module")
def run(home):
    return progsmith.load("charts", store=home)


def first_question(folder):
    pairs = json.loads((folder / "qa_pairs.json").read_text())["qa_pairs"]
    return next(pair for pair in pairs if "maximum" in pair["question_string"] and pair["answer"])


def test_the_search_composes_programs_from_label_to_mark(run, tmp_path):
    rows = json.loads(run.export(tmp_path / "programs.json").read_text())
    assert {row["question"]: row["program"] for row in rows} == {
        "Is X the maximum? [vertical bar]": (
            "same_series(look_up(find[X]), largest(length(all_series)))"
        ),
        "Is X less than Y? [vertical bar]": (
            "less(length(look_up(find[X])), length(look_up(find[Y])))"
        ),
        "Is X less than Y? [line]": (
            "stays_below(find_same(look_left(find[X])), find_same(look_left(find[Y])))"
        ),
    }


def test_a_kind_that_was_never_met_borrows_a_program_that_runs(run, tmp_path):
    score = run.evaluate(write_charts(tmp_path, [DOT_LINE] * 3, ["less"], 1))
    assert score["accuracy"] > 0.9 and "paper" not in score["kinds"][0]
    score = run.using({"published": True}).evaluate(tmp_path)
    assert [(row["kind"], row["paper"]) for row in score["kinds"]] == [
        ("dot-line", 0.9311),
        ("all", 0.9528),
    ]
    assert [row["template"] for row in score["templates"]] == ["Is X less than Y?"]


def test_ask_prints_the_answer_and_saves_the_marked_steps(cli, home, pictures, tmp_path):
    chart, marked = pictures / "png" / "0.png", tmp_path / "steps.png"
    question = first_question(pictures)["question_string"]
    reply = cli.json(
        "ask", "charts", question, "--input", chart, "--picture", marked, "--store", home
    )
    assert (reply["answer"], reply["kind"]) == (
        1,
        "vertical bar",
    )  # Spelt as the training data was.
    assert reply["steps"][1]["value"].endswith(": bar") and reply["steps"][-1]["value"] == "yes"
    with Image.open(marked) as sheet, Image.open(chart) as plain:
        assert sheet.width == 3 * plain.width


def test_what_cannot_be_answered_gets_a_reason_and_the_rest_go_on(run, pictures, tmp_path):
    good = first_question(pictures)["question_string"]
    (tmp_path / "png").mkdir()
    shutil.copy(pictures / "png" / "0.png", tmp_path / "png" / "bars.png")
    (tmp_path / "png" / "broken.png").write_bytes(b"\x89PNG")
    Image.new("RGB", (300, 200), "white").save(tmp_path / "png" / "blank.jpg")
    asked = [
        (good, "broken", "not a PNG or JPEG"),
        (good, "blank", "no chart could be read"),
        (good, "absent", "input absent is not in"),
        (good.replace("Is ", "Is Deep "), "bars", "the chart has no 'Deep "),
        (
            good.replace("maximum", "oldest"),
            "bars",
            "has not learned a question like 'Is X the old",
        ),
        (good, "bars", None),
    ]
    lines = (json.dumps({"question": question, "input": name}) for question, name, _ in asked)
    (tmp_path / "questions.jsonl").write_text("\n".join(lines))
    *refused, answered = run.predict(tmp_path)
    assert answered["prediction"] == 1
    for row, (*_, reason) in zip(refused, asked, strict=False):
        assert row["prediction"] is None and reason in row["reason"]
    with pytest.raises(InputError, match=r"broken\.png: not a PNG"):
        run.ask(good, tmp_path / "png" / "broken.png")


def test_appended_questions_make_a_new_triplet(home, pictures, tmp_path):
    store, data = (shutil.copytree(path, tmp_path / path.name) for path in (home, pictures))
    content = json.loads((data / "qa_pairs.json").read_text())
    tallest = [p for p in content["qa_pairs"] if "maximum" in p["question_string"]]
    content["qa_pairs"] += [
        pair | {"question_string": pair["question_string"].replace("maximum", "tallest")}
        for pair in tallest
    ]
    (data / "qa_pairs.json").write_text(json.dumps(content))
    run = progsmith.resume("charts", data=data, workers=1, store=store)
    assert run.show()["solved"] == 4
    assert "largest(length" in run.ask("Is Peru the tallest?")["program"]


def test_a_discriminator_resumes_from_its_last_epoch_and_is_frozen_and_reused(
    tmp_path, prefect_url, monkeypatch
):
    data = write_charts(tmp_path / "data", [VERTICAL] * 20, ["less"], 2)
    pairs = json.loads((data / "qa_pairs.json").read_text())["qa_pairs"]
    pairs += [p | {"question_string": p["question_string"].replace("less", "lower")} for p in pairs]
    (data / "qa_pairs.json").write_text(json.dumps({"qa_pairs": pairs}))
    settings = QUICK | {
        "preset": "compact",
        "language.annotations": True,
        "pools.batch": 1,
        "validation.holdout": 0,
        "enumeration.part": 2,
        "discriminator.epochs": 6,
    }
    commit, checkpoints = Writer.commit, []

    def stop_at_the_third_checkpoint(writer, tables, weights=None):
        commit(writer, tables, weights)
        if not tables:
            unfinished = (name for name in weights if name.startswith("training/"))
            checkpoints.extend(weights[name][0] for name in unfinished if name.endswith("epochs"))
            if len(checkpoints) == 3:
                raise KeyboardInterrupt

    monkeypatch.setattr(Writer, "commit", stop_at_the_third_checkpoint)
    with pytest.raises(KeyboardInterrupt):
        progsmith.learn(data, run="nets", workers=1, settings=settings, store=tmp_path)
    run = progsmith.resume("nets", workers=1, store=tmp_path)
    assert checkpoints == [1, 2, 3, 4, 5, 6]
    first, second = progsmith.sql("FROM searches ORDER BY round", store=tmp_path)
    assert first["program"].startswith("discriminator[1](look_up(find[")
    assert (second["program"], second["pool"]) == (first["program"], "solved")
    assert not any(
        name.startswith("training/") for name in open_store(tmp_path).run("nets").weights()
    )
    assert run.evaluate(data)["accuracy"] > 0.9
