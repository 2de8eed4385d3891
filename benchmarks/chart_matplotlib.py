"""Score a run on charts that matplotlib draws with its defaults, saved in several ways.

    python benchmarks/chart_matplotlib.py RUN OUT [--charts N] [--seed N]

The series are countries. Bars all have one colour, and lines have the default cycle.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas

import progsmith
from progsmith.languages.charts.chart import HORIZONTAL, LINE, VERTICAL
from progsmith.languages.charts.generator import Figure, make_figure, make_questions

COUNTRIES = (
    "Argentina, Australia, Austria, China, Egypt, Finland, Germany, Ghana, Iceland, Iran, Iraq, "
    "Ireland, Italy, Mexico, Niger, Nigeria, Poland, South Africa, Spain, Sudan, United States"
)
WAYS = {
    "png": (".png", {}),
    "jpeg": (".jpg", {}),
    "transparent": (".png", {"transparent": True}),
    "double": (".png", {"dpi": 200}),
}


def draw(figure: Figure) -> Canvas:
    canvas = Canvas()
    axes = canvas.subplots()
    if figure.kind == LINE:
        for name, values in zip(figure.names, figure.values, strict=True):
            axes.plot(2010 + np.arange(len(values)), values, label=name)
        axes.legend()
    else:
        (axes.bar if figure.kind == VERTICAL else axes.barh)(figure.names, figure.values[:, 0])
    axes.set_title("Exports")
    return canvas


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("out", type=Path)
    parser.add_argument("--charts", type=int, default=90)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, rows = np.random.default_rng(arguments.seed), []
    for way in WAYS:
        (arguments.out / way / "png").mkdir(parents=True)
    for number in range(arguments.charts):
        figure = make_figure((VERTICAL, HORIZONTAL, LINE)[number % 3], rng)
        count = min(len(figure.names), 6)  # More labels than this run into each other.
        names = rng.choice(COUNTRIES.split(", "), count, replace=False).tolist()
        figure = replace(figure, names=names, values=figure.values[:count])
        canvas = draw(figure)
        for way, (suffix, options) in WAYS.items():
            canvas.savefig(arguments.out / way / "png" / f"{number}{suffix}", **options)
        asked = make_questions(figure, rng)
        rows += [
            json.dumps({"question": q, "input": number, "answer": "yes" if a else "no"})
            for q, a in asked
        ]
    run = progsmith.load(arguments.run)
    for way in WAYS:
        (arguments.out / way / "questions.jsonl").write_text("\n".join(rows), encoding="utf-8")
        score = run.evaluate(arguments.out / way)
        kinds = ", ".join(f"{row['kind']} {row['accuracy']:.1%}" for row in score["kinds"])
        print(f"{way}: {kinds}; {score['unanswered']} of {score['examples']} unanswered")


if __name__ == "__main__":
    main()
