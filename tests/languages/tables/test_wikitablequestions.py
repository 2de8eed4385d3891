import json

import loose_answers
import pytest
import wikitablequestions


def test_the_public_download_is_laid_out_as_data_folders(tmp_path, read):
    for folder in "data", "csv/204-csv":
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "csv/204-csv/7.csv").write_text('"Song","Path"\n"\\"Hi\\", Jo","a\\\\\nb"\n')
    lines = "id\tutterance\tcontext\ttargetValue\n"
    lines += 'q-0\t"hi" or\\pand?\tcsv/204-csv/7.csv\ta\\\\n|b\\nc\n'
    for names in wikitablequestions.SPLITS.values():
        (tmp_path / "data" / f"{names[0]}.tsv").write_text(lines)
    wikitablequestions.main([str(tmp_path), str(tmp_path / "out")])

    example = json.loads((tmp_path / "out/valid/questions.jsonl").read_text())
    assert example == {"question": '"hi" or|and?', "input": "t204_7", "answer": ["a\\n", "b\nc"]}
    [table] = read(tmp_path / "out/test/inputs/t204_7.csv").tables.values()
    assert [column.texts for column in table.columns.values()] == [['"Hi", Jo'], ["a\\\nb"]]


@pytest.mark.parametrize(
    ("given", "wanted", "is_same"),
    [
        (frozenset(["José (captain)"]), "jose", True),
        (frozenset(["“Help”[2]"]), "help", True),
        (3, "3 years", True),
        (1.25, "1,25 m", True),
        (125, "1,25 m", False),
        (1250.5, "1.250,5", True),
        (frozenset(["A", "B"]), frozenset("ab"), True),
        (frozenset(["A", "B"]), "a", False),
        (True, "yes", True),
        (3, 3.5, False),
    ],
)
def test_answers_are_compared_as_people_write_them(given, wanted, is_same):
    assert loose_answers.same_answer(given, wanted) == is_same
