import json
import shutil

import pytest

from progsmith import InputError
from progsmith.languages.charts.language import language as charts
from progsmith.languages.dataset import read_data
from progsmith.languages.template_examples import as_templates
from progsmith.languages.templates import templates_in

ANNOTATED = {"library": "measuring", "annotations": True}


@pytest.fixture
def folder(sample, tmp_path):
    return shutil.copytree(sample, tmp_path / "data")


def as_figureqa(folder, answer):
    (folder / "questions.jsonl").unlink()
    pair = {"image_index": 3, "question_string": "Is Red the maximum?", "answer": answer}
    (folder / "qa_pairs.json").write_text(json.dumps({"qa_pairs": [pair | {"question_id": 1}]}))


def test_the_generator_asks_every_template_of_every_kind_with_balanced_answers(sample):
    data = read_data(charts, sample, need_answers=True)
    triplets = {
        example.question for example in as_templates(charts, data, ANNOTATED, [], None).examples
    }
    assert len(triplets) == 36
    assert len(templates_in(triplets)) == 13  # Two are asked of sizes and of curves.
    assert sum(example.answer == "yes" for example in data.examples) == pytest.approx(90, abs=2)


def test_figureqa_writes_yes_as_1(folder):
    as_figureqa(folder, 1)
    [example] = read_data(charts, folder, need_answers=True).examples
    assert (example.input, example.answer, example.written) == ("3", True, 1)


def test_an_answer_that_is_not_yes_or_no_is_refused_at_its_place(folder):
    as_figureqa(folder, 7)
    with pytest.raises(InputError, match=r"qa_pairs.json, question 1: the answer '7' is not yes"):
        read_data(charts, folder, need_answers=True)


def test_a_bad_annotation_refuses_only_its_own_questions(folder):
    records = json.loads((folder / "annotations.json").read_text())
    del records[1]["models"]
    (folder / "annotations.json").write_text(json.dumps(records[::-1]))
    data = read_data(charts, folder, need_answers=True)
    faults = as_templates(charts, data, ANNOTATED, [], None).inputs.faults
    refused = {(data.examples[int(at)].input, fault) for at, fault in faults.items()}
    assert refused == {("1", f"{folder / 'png' / '1.png'}: its annotation lacks 'models'")}
