"""Write sample charts of all five kinds, with questions and annotations."""

import json
from pathlib import Path

from progsmith.common.seeds import stream
from progsmith.languages.charts.chart import KINDS
from progsmith.languages.charts.figures import make_figure, make_questions


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` questions, on as many charts as that takes: one for about every 17."""
    from progsmith.languages.charts.drawing import draw

    (folder / "png").mkdir()
    rows: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    while len(rows) < size:
        number = len(annotations)
        rng = stream(seed, "chart", number)
        figure = make_figure(KINDS[number % len(KINDS)], rng)
        annotation = draw(figure, folder / "png" / f"{number}.png", rng)
        annotations.append({"image_index": number, **annotation})
        rows += [
            {"question": question, "input": number, "answer": "yes" if answer else "no"}
            for question, answer in make_questions(figure, rng)
        ]
    lines = "".join(json.dumps(row) + "\n" for row in rows[:size])
    (folder / "questions.jsonl").write_text(lines, encoding="utf-8")
    (folder / "annotations.json").write_text(json.dumps(annotations), encoding="utf-8")
