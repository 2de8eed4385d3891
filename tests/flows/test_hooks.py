"""A user's language gets all that scenes and charts have."""

import json
import sys
from typing import NewType

import cloudpickle
import numpy as np
import pytest
import torch

import progsmith

Asked, Weight = NewType("Asked", tuple), NewType("Weight", float)
QUICK = {"neighbour.enabled": False, "predictor.width": 16, "validation.holdout": 0}


def write_questions(folder, rows):
    lines = (json.dumps(dict(zip(("question", "input", "answer"), r, strict=True))) for r in rows)
    (folder / "questions.jsonl").write_text("\n".join(lines))


class Pantry(progsmith.Language):
    """An input has the weight of each thing in it."""

    def slow_reader(self, schema):
        return "pantry-1", json.loads

    def describe(self, value, kind, input):
        return f"{value:g} kg" if kind == "Weight" else super().describe(value, kind, input)

    def breakdown(self, scored, published):
        return {"templates": [{"template": text} for text in sorted({row[0] for row in scored})]}


def test_each_template_trains_its_own_copy_of_a_torch_module(tmp_path, prefect_url):
    language = Pantry("pantry", input=Asked, answers=[bool], templates=True, settings=QUICK)

    @language.module
    def weight(asked: Asked) -> Weight:
        pantry, keywords = asked
        return pantry[keywords[0]]

    @language.module(takes=[Weight], gives=bool, copies=3)
    class Judge(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.line = torch.nn.Linear(1, 1)

        def forward(self, weights):
            return self.line(weights[:, None] - 5)

    rng, rows = np.random.default_rng(0), []
    for at in range(20):
        pantry = dict(zip(["tea", "rye flour"], rng.choice([1, 2, 8, 9], 2).tolist(), strict=True))
        (tmp_path / f"{at}.json").write_text(json.dumps(pantry))
        for thing, kilos in pantry.items():
            rows += [(f"Is {thing} heavy?", at, kilos > 5), (f"Is {thing} light?", at, kilos < 5)]
    write_questions(tmp_path, rows)
    progsmith.check_language(language, tmp_path)

    settings = {"discriminator.epochs": 2, "graph.steps": 2}
    store = tmp_path / "store"
    run = progsmith.learn(tmp_path, language=language, settings=settings, workers=1, store=store)
    assert {row["program"] for row in run.show()["programs"]} == {
        "judge[1](weight)",
        "judge[2](weight)",
    }
    score = run.evaluate(tmp_path)
    assert score["accuracy"] == 1
    assert score["templates"] == [{"template": "Is X heavy?"}, {"template": "Is X light?"}]
    assert len(list((store / "readings" / "pantry-1").iterdir())) > 1

    (tmp_path / "new.json").write_text('{"salt": 9}')
    reply = run.ask("Is Salt light?", tmp_path / "new.json")
    assert [step["value"] for step in reply["steps"]] == ["9 kg", "no"]
    with pytest.raises(progsmith.InputError, match="it has no 'tea'; it has salt"):
        run.ask("Is tea light?", tmp_path / "new.json")


class Clamping(progsmith.Language):
    """Its modules are made by hand, and it grades programs on all inputs at once."""

    slip = 0

    def modules(self, schema, settings):
        for at, name in enumerate(settings["language.names"].split()):
            yield progsmith.Module(name, (), "int", lambda numbers, at=at: numbers[at])
        yield progsmith.Module("clamp", ("int",) * 3, "int", lambda _, x, a, b: min(max(x, a), b))

    def fast_grader(self, schema, inputs):
        slip = self.slip

        def make(names, answers):
            columns, wanted = (
                np.array([inputs[name] for name in names]).T,
                np.array(answers, object),
            )

            def accuracy(row):
                stack = []
                for module in row[row > 0][::-1]:
                    given = [stack.pop() for _ in range(3 if module == 4 else 0)]
                    stack.append(np.clip(*given) + slip if given else columns[module - 1])
                return np.mean(stack[0] == wanted)

            return lambda programs: np.array([accuracy(row) for row in programs])

        return make


@pytest.fixture
def clamping(tmp_path):
    rows = []
    for at, numbers in enumerate(np.random.default_rng(0).integers(99, size=(30, 3)).tolist()):
        (tmp_path / f"{at}.json").write_text(json.dumps(numbers))
        level, low, high = numbers
        rows.append(("What does the dial show?", at, min(max(level, low), high)))
    write_questions(tmp_path, rows)
    return Clamping("dial", input=list, options={"names": "level low high"}, settings=QUICK)


def test_a_module_of_three_arguments_is_learned_with_a_fast_grader(clamping, tmp_path, prefect_url):
    given = {
        "settings": {"language.names": "x a b", "graph.steps": 3000},
        "workers": 1,
        "store": tmp_path / "store",
    }
    run = progsmith.learn(tmp_path, language=clamping, rounds=1, **given)
    assert run.show()["programs"][0]["program"] in ("clamp(x, a, b)", "clamp(a, x, b)")


def test_the_contract_holds_a_fast_grader_against_the_modules(clamping, tmp_path):
    progsmith.check_language(clamping, tmp_path)
    clamping.slip = 1
    with pytest.raises(progsmith.InputError, match=r"The fast grader gives 0 for clamp\("):
        progsmith.check_language(clamping, tmp_path)


def test_a_fault_in_a_hook_is_one_line_that_names_it(clamping, tmp_path):
    class Faulty(Clamping):
        def read_answer(self, written):
            return written.lower()

    message = r"line 1: .*test_hooks.py, line \d+: the hook 'read_answer' raised AttributeError"
    with pytest.raises(progsmith.InputError, match=message):
        progsmith.check(tmp_path, language=Faulty("faulty", input=list, options={"names": "x"}))


class Garden(progsmith.Language):
    """An input has the height of each tree. The answers name trees by their initials."""

    def same_answer(self, given, wanted):
        return super().same_answer([name[0] for name in given], wanted)


def garden_language(kind, folder):
    language = kind("garden", input=dict, answers=[set], settings=QUICK)

    @language.module
    def tall(garden: dict) -> set:
        return {name for name, height in garden.items() if height > 5}

    @language.module
    def short(garden: dict) -> set:
        return {*garden} - tall(garden)

    for name, heights in enumerate([(9, 8), (9, 1)]):
        garden = dict(zip(["oak", "ash"], heights, strict=True))
        (folder / f"{name}.json").write_text(json.dumps(garden))
    rows = [("Tall?", 0, ["o", "a"]), ("Tall?", 1, "o"), ("Short?", 0, []), ("Short?", 1, ["a"])]
    write_questions(folder, rows)
    return language


def test_a_language_that_workers_cannot_import_is_named(tmp_path, prefect_url):
    given = {"language": garden_language(Garden, tmp_path), "store": tmp_path / "store"}
    with pytest.raises(progsmith.ProgsmithError, match=r"could not load.*No module named 'tests'"):
        progsmith.learn(tmp_path, rounds=1, workers=1, **given)


@pytest.fixture
def sent_whole():
    """Workers get this file's classes as they get those of a user's script."""
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    yield
    cloudpickle.unregister_pickle_by_value(sys.modules[__name__])


@pytest.mark.usefixtures("sent_whole", "prefect_url")
def test_a_language_may_answer_with_sets_and_compare_them_its_own_way(tmp_path):
    language = garden_language(Garden, tmp_path)
    progsmith.check_language(language, tmp_path)

    store = tmp_path / "store"
    run = progsmith.learn(tmp_path, language=language, rounds=1, workers=1, store=store)
    assert run.show()["solved"] == 2
    assert run.evaluate(tmp_path)["accuracy"] == 1
    assert [row["prediction"] for row in run.predict(tmp_path)] == [
        ["ash", "oak"],
        "oak",
        [],
        "ash",
    ]
    stored = progsmith.sql("SELECT answer FROM examples ORDER BY example", store=store)
    assert [row["answer"] for row in stored] == ['["a", "o"]', "o", "[]", "a"]

    run.pin("Trees > 5?", "tall")
    run.pin("Trees < 5?", "short")
    assert [run.ask(f"trees{sign}5")["program"] for sign in "><"] == ["tall", "short"]
