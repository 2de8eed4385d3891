import csv
import json

import pytest

from progsmith import InputError
from progsmith.jobs.run import Run

ROWS = [
    {"prediction": "=1+1", "program": "f(a, b)", "confidence": 0.5},
    {"prediction": [["é", 1], ["b", -2]], "program": "g", "confidence": 1.0},
    {"prediction": -3, "program": "h", "confidence": 1.0},
    {"prediction": None, "program": "", "confidence": 0.0, "reason": "no input"},
]


class Fixed(Run):
    evaluate = None

    def predict(self, data):
        return ROWS


def test_a_csv_file_gets_csv_that_a_spreadsheet_will_not_run(tmp_path):
    out = tmp_path / "new" / "p.CSV"
    assert Fixed(None, "cpu").write_predictions("data", out)["unanswered"] == 1
    with out.open(encoding="utf-8", newline="") as file:
        header, formula, table, number, missing = csv.reader(file)
    assert header == ["prediction", "program", "confidence", "reason"]
    assert formula == ["'=1+1", "f(a, b)", "0.5", ""]
    assert json.loads(table[0]) == ROWS[1]["prediction"]
    assert (number[0], missing) == ("-3", ["", "", "0.0", "no input"])


@pytest.mark.parametrize("name", ["p.parquet", "p.xlsx", "p.tsv", "p.csv.gz"])
def test_json_lines_are_not_written_under_the_name_of_a_table(tmp_path, name):
    with pytest.raises(InputError, match=r"as \.jsonl or \.csv"):
        Fixed(None, "cpu").write_predictions("data", tmp_path / name)
