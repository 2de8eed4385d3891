"""Time rounds at ten times the questions, and load a questions file of CLEVR's full size.

    python benchmarks/clevr_scale.py CLEVR

Both are made of CLEVR/train's questions, repeated. A repeat differs in its punctuation, so it is
a triplet of its own with the same words.
"""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import tables
from measure import measure_progsmith

import progsmith

ROUNDS = 3
# Full rounds from the start, and no preference for short questions, of which repeats have more.
SETTINGS = ["--set=pools.growth=1024", "--set=pools.short_first=false", "--workers=2"]
STEP = {"inputs": [0], "function": "filter_material", "value_inputs": ["rubber"]}


def repeated(train: Path, out: Path, size: int, as_clevr: bool) -> Path:
    rows = [json.loads(line) for line in (train / "questions.jsonl").read_text().splitlines()]
    out.mkdir()
    shutil.copyfile(train / "scenes.json", out / "scenes.json")
    with (out / ("questions.json" if as_clevr else "questions.jsonl")).open("w") as file:
        file.write('{"questions": [' * as_clevr)
        for at in range(size):
            turn, row = at // len(rows), rows[at % len(rows)]
            row = row | {"question": row["question"] + f"{turn:b}".translate({48: ".", 49: "?"})}
            if as_clevr:
                row |= {"image_index": row.pop("input"), "program": [STEP] * 11}
            file.write(("," if as_clevr and at else "") + json.dumps(row) + "\n")
        file.write("]}" * as_clevr)
    return out


def main() -> None:
    clevr = Path(sys.argv[1])
    tables.header("Questions", "File", "Rounds", "Median round", "Before the rounds", "Memory")
    for size, rounds in (30_000, ROUNDS), (300_000, ROUNDS), (700_000, 1):
        with tempfile.TemporaryDirectory() as scratch:
            data = repeated(clevr / "train", Path(scratch) / "data", size, as_clevr=rounds == 1)
            options = ["--valid", clevr / "valid", "--rounds", rounds, "--store", scratch]
            took, memory = measure_progsmith("learn", data, *options, *SETTINGS)
            times = [r["seconds"] for r in progsmith.sql("FROM rounds", store=scratch)]
            megabytes = next(data.glob("questions.*")).stat().st_size / 1e6
        seconds = (f"{value:.1f} s" for value in (statistics.median(times), took - sum(times)))
        tables.row(f"{size:,}", f"{megabytes:.0f} MB", rounds, *seconds, f"{memory:.1f} GB")


if __name__ == "__main__":
    main()
