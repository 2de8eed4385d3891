import json
from pathlib import Path

import progsmith
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.registry import adopt
from progsmith.languages.dataset import read_data

EXAMPLE = Path(__file__).parents[2] / "examples" / "table.py"
TABLE = "town,price\nLima,2\n"


def read(path, language=None, **options):
    language = question_language(language or adopt(EXAMPLE))
    return read_data(language, path, need_answers=True, **options)


def write_questions(folder, *rows):
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_the_questions_of_another_split_are_no_input(tmp_path):
    (tmp_path / "stock.csv").write_text(TABLE)
    for name in "train.csv", "test.csv", "stock_dev.csv":
        (tmp_path / name).write_text("question,answer\nCount?,1\n")
    for split in "train", "val":
        data = read(tmp_path, split=split)
        assert [*data.inputs] == [*data.inputs.fingerprints] == [data.examples[0].input]


def test_a_file_named_like_a_split_is_an_input_if_it_is_a_plain_table_or_is_asked_about(tmp_path):
    (tmp_path / "train.csv").write_text(TABLE)
    (tmp_path / "test.csv").write_text("question,marks\nWhy?,1\n")
    write_questions(tmp_path, {"question": "Count?", "input": "Test.csv", "answer": 1})
    assert sorted(read(tmp_path).inputs) == ["test", "train"]


def test_only_a_word_problem_has_a_body_and_working(tmp_path):
    (tmp_path / "stock.csv").write_text(TABLE)
    write_questions(tmp_path, {"body": "Bo sat", "question": "Why?", "answer": "So #### 3"})
    found = read(tmp_path), read(tmp_path, "arithmetic")
    assert [(data.examples[0].question, data.examples[0].answer) for data in found] == [
        ("Why?", "So #### 3"),
        ("Bo sat. Why?", "3"),
    ]


def test_a_problems_separated_digits_are_one_number(tmp_path):
    problem = "Bo has 6 300 nails and 2{,}000 pins."
    write_questions(tmp_path, {"question": problem, "answer": 8300})
    assert read(tmp_path, "arithmetic").inputs == {problem: (6300, 2000)}
    [warning] = progsmith.check(tmp_path)["warnings"]
    assert warning.endswith("line 1: '6 300' is read as the one number 6300")


def test_check_lists_the_answers_that_no_program_could_give(tmp_path):
    answers = ["€3", "3 pears", 2.5, "#REF!", [1, 2], [4], "yes"]
    write_questions(tmp_path, *({"question": f"Is it {a}?", "answer": a} for a in answers))
    warnings = progsmith.check(tmp_path)["warnings"]
    assert [warning.partition("line ")[2][0] for warning in warnings] == ["2", "4", "5", "7"]
    assert warnings[0].endswith("no program could give '3 pears'; they give float")
