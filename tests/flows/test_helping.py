import json

import pytest

import progsmith
from progsmith import InputError

NO_EMBEDDINGS = {"neighbour.enabled": False, "predictor.width": 32}
CONES = "count(filter_shape[cone](scene))"


def test_a_pin_holds_at_once_and_through_learning_until_it_is_forgotten(cli, store, toys):
    [row] = progsmith.sql(f"FROM questions WHERE program != '{CONES}' LIMIT 1", store=store)
    question, run = row["question"], progsmith.load("toys", store=store)
    before = run.ask(question)["program"]
    assert cli.json("pin", "toys", question.upper(), CONES, "--store", store)["program"] == CONES
    run = progsmith.resume("toys", rounds=6, workers=1, data=toys, store=store)
    assert (run.ask(question)["program"], run.ask(question)["confidence"]) == (CONES, 1)
    query = f"FROM searches WHERE round = 6 AND question_id = {row['question_id']}"
    [tried] = progsmith.sql(query, store=store)
    assert (tried["program"], tried["origin"], tried["pool"]) == (CONES, "pinned", "solved")
    assert run.forget(question)["program"] in (before, CONES)
    assert run.ask(question)["confidence"] < 1
    verdicts = progsmith.sql("SELECT verdict, round FROM advice ORDER BY advice", store=store)
    assert [tuple(said.values()) for said in verdicts] == [("pin", 5), ("forget", 6)]


def test_a_rejected_program_does_not_come_back_in_another_order(store, toys, library):
    twice_filtered = r"^count\(filter[^(]*\(filter[^(]*\(scene"
    query = f"FROM questions WHERE regexp_matches(program, '{twice_filtered}') AND accuracy = 1"
    row, run = progsmith.sql(query, store=store)[0], progsmith.load("toys", store=store)
    modules = sorted(library.parse(row["program"]))
    after = run.reject(row["question"], row["program"])["program"]
    assert sorted(library.parse(after)) != modules
    progsmith.resume("toys", rounds=6, workers=1, data=toys, store=store)
    query = f"FROM questions WHERE question_id = {row['question_id']}"
    [now] = progsmith.sql(query, store=store)
    assert now["round"] == 6 and sorted(library.parse(now["program"])) != modules


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("count(filter_shape[cane](scene))", r"Did you mean 'filter_shape\[cone\]'"),
        ("count(count(scene))", "count takes objects, but count gives integer"),
        ("scene", "scene gives objects, which is no answer"),
        ("count(_)", "count takes objects"),
        ("count(" + "filter_shape[cone](" * 30 + "scene" + ")" * 31, "the limit, graph.max_size"),
    ],
)
def test_a_program_that_cannot_run_is_refused_with_its_place(
    learned, toys, tmp_path, program, message
):
    with pytest.raises(InputError, match=message):
        progsmith.load("toys", store=learned).pin("Any?", program)
    known = tmp_path / "known.csv"
    known.write_text(f'Question;Program\r\nAny?;{CONES}\r\nMore?;"{program}"\r\n')
    with pytest.raises(InputError, match=rf"known\.csv, line 3: .*{message}"):
        progsmith.learn(toys, programs=known, store=tmp_path)
    assert progsmith.runs(tmp_path) == progsmith.sql("FROM advice", store=learned) == []


def test_a_few_known_programs_teach_a_word_that_no_example_has(toys, tmp_path, prefect_url):
    known = [
        {
            "question": f"Count the {colour} zorps.",
            "program": f"count(filter_color[{colour}]({CONES[6:-1]}))",
        }
        for colour in ("red", "blue", "green")
    ]
    (tmp_path / "known.jsonl").write_text("\n".join(map(json.dumps, known)))
    settings = NO_EMBEDDINGS | {"pools.batch": 32, "validation.size": 5}
    given = {"programs": tmp_path / "known.jsonl", "settings": settings, "store": tmp_path}
    run = progsmith.learn(toys, rounds=4, workers=1, **given)
    assert run.ask("Count the zorps.")["program"] == CONES


def test_a_run_from_an_old_one_keeps_what_it_knew_though_modules_were_added(store, data, tmp_path):
    old = progsmith.load("toys", store=store)
    old.pin("Any zorps?", CONES)
    scenes = json.loads((data / "scenes.json").read_text())
    scenes["scenes"][0]["objects"][0]["color"] = "amber"
    (data / "scenes.json").write_text(json.dumps(scenes))
    new = progsmith.learn(data, run="next", start_from="toys", rounds=0, store=store)
    fresh = progsmith.generate("scenes", tmp_path / "fresh", size=300, seed=7)
    stored = {row["question"] for row in progsmith.sql("FROM questions", store=store)}
    asked = map(json.loads, (fresh / "questions.jsonl").read_text().splitlines())
    kept = [
        a["program"] == b["program"]
        for row, a, b in zip(asked, old.predict(fresh), new.predict(fresh), strict=True)
        if row["question"] not in stored  # The old run answers those by its stored programs.
    ]
    assert sum(kept) > 0.97 * len(kept)
    assert new.ask("Any zorps?")["program"] == CONES
    assert new.ask("Count amber things.")["program"] == "count(filter_color[amber](scene))"
    with pytest.raises(InputError, match=r"has predictor\.width=32"):
        progsmith.learn(data, start_from="toys", settings={"predictor.width": 64}, store=store)


def test_confidence_tells_right_answers_from_wrong_and_nonsense_is_not_known(cli, learned, toys):
    run = progsmith.load("toys", store=learned)
    whole, surest = (run.using({"min_confidence": least}).evaluate(toys) for least in (0, 0.9))
    assert 0 < surest["unanswered"] < whole["examples"]
    assert surest["correct"] / (whole["examples"] - surest["unanswered"]) > whole["accuracy"]
    nonsense = (
        "ask",
        "toys",
        "Who wrote Hamlet?",
        "--input",
        toys / "scenes.json",
        "--store",
        learned,
    )
    printed = cli(*nonsense).stdout
    assert "I do not know" in printed and "who, wrote, hamlet" in printed
    withheld = run.using({"min_confidence": 0.5}).ask("Who wrote Hamlet?", toys / "scenes.json")
    assert (withheld["answer"], withheld["sure"]) == (None, False)


@pytest.mark.parametrize(
    ("strategy", "origin"), [("reinforce", "predictor"), ("enumeration", "enumeration")]
)
def test_a_baseline_learns_three_simple_questions(
    data, toy_data, library, tmp_path, prefect_url, strategy, origin
):
    programs = {
        f"Count {shape}s.": f"count(filter_shape[{shape}](scene))" for shape in ("cone", "ball")
    }
    programs["Count all."] = "count(scene)"
    rows = (
        {"question": question + "!" * at, "inputs": names, "answers": answers}
        for question, text in programs.items()
        for at in range(24)
        for names in [list(toy_data.inputs)[at : at + 5]]
        for answers in [[library.run(library.parse(text), toy_data.inputs[n]) for n in names]]
    )
    (data / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    settings = NO_EMBEDDINGS | {"graph.max_size": 4, "enumeration.size": 3, "predictor.batch": 4}
    settings |= {"reinforce.samples": 64, "reinforce.entropy": 0.05}
    settings |= {"validation.holdout": 0}
    run = progsmith.learn(
        data, strategy=strategy, rounds=8, workers=1, settings=settings, store=tmp_path
    )
    assert {question: run.ask(question)["program"] for question in programs} == programs
    query = "SELECT origin, min(evaluations) AS least FROM searches GROUP BY 1"
    assert {r["origin"]: r["least"] for r in progsmith.sql(query, store=tmp_path)}[origin] > 0
