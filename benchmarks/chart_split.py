"""Split FigureQA's sample into bare pictures and questions to learn from, and to test on.

    python benchmarks/chart_split.py SAMPLE OUT

SAMPLE holds png/ and qa_pairs.json. OUT/train gets figures 0 to 699, and OUT/test the rest. Only
each question's text, picture and answer are copied.
"""

import argparse
import json
import shutil
from pathlib import Path

FIRST_TEST_FIGURE = 700


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    pairs = json.loads((arguments.sample / "qa_pairs.json").read_bytes())["qa_pairs"]
    for name, is_test in (("train", False), ("test", True)):
        part = [pair for pair in pairs if (pair["image_index"] >= FIRST_TEST_FIGURE) == is_test]
        folder = arguments.out / name
        (folder / "png").mkdir(parents=True)
        for figure in {pair["image_index"] for pair in part}:
            shutil.copy(arguments.sample / "png" / f"{figure}.png", folder / "png")
        rows = [{key: p[key] for key in ("image_index", "question_string", "answer")} for p in part]
        (folder / "qa_pairs.json").write_text(json.dumps({"qa_pairs": rows}), encoding="utf-8")
        print(f"{folder}: {len(rows)} questions")


if __name__ == "__main__":
    main()
