import json

import pytest

import progsmith

SMALL_ENCODER = {"predictor.encoder": "sentence-transformers/all-MiniLM-L6-v2"}
PROBLEM = "Zed has 4,100 plums and loses twenty-five. How many are left?"


@pytest.fixture(scope="module")
def store(tmp_path_factory, prefect_url):
    store = tmp_path_factory.mktemp("arithmetic")
    data = progsmith.generate("arithmetic", store / "data", size=400)
    progsmith.learn(data, rounds=8, workers=2, settings=SMALL_ENCODER, store=store)
    return store


def test_word_problems_are_learned_from_their_answers_alone(store):
    run = progsmith.load("arithmetic", store=store)
    assert run.show()["validation"] > 0.9
    reply = run.ask(PROBLEM)
    assert (reply["answer"], reply["program"]) == (4075, "subtract(n1, n2)")
    assert [step["value"] for step in reply["steps"]] == ["4100", "25", "4075"]


def test_svamp_and_gsm8k_files_are_read_as_they_come(store, tmp_path):
    body, question = PROBLEM.split(". ")
    svamp = [{"ID": "1", "Body": body, "Question": question, "Equation": "1", "Answer": 4075.0}]
    gsm8k = {"question": PROBLEM, "answer": "4100 - 25 = <<4100-25=4075>>4075\n#### 4,075"}
    for name, content in ("svamp/SVAMP.json", svamp), ("gsm8k/test.jsonl", gsm8k):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(json.dumps(content))
        assert progsmith.check((tmp_path / name).parent)["language"] == "arithmetic"
        run = progsmith.load("arithmetic", store=store)
        assert run.evaluate((tmp_path / name).parent)["accuracy"] == 1


def test_appended_problems_join_the_run(store):
    with (store / "data" / "questions.jsonl").open("a") as file:
        print(json.dumps({"question": PROBLEM, "answer": 4075}), file=file)
    progsmith.resume("arithmetic", rounds=8, workers=1, store=store)
    [row] = progsmith.sql("FROM examples WHERE question LIKE 'Zed%'", store=store)
    assert row["question"] == "Zed has n1 plums and loses n2. How many are left?"
