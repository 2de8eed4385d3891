"""Make up charts of all five kinds, and questions about them in FigureQA's 15 templates."""

import colorsys
import json
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
from matplotlib.colors import to_hex

from progsmith.common.arrays import Flags, Floats
from progsmith.common.seeds import stream
from progsmith.languages.charts.chart import DOT_LINE, KINDS, LINE
from progsmith.languages.charts.drawing import Figure, draw

_NAMES = (
    "Coral, Teal, Dark Red, Red, Sky Blue, Olive, Gold, Violet, Sea Green, Slate, Indigo, Khaki",
    "Brazil, Canada, Chad, France, India, Japan, Kenya, New Zealand, Norway, Peru, South Korea",
    "Apples, Barley, Cocoa, Green Tea, Lentils, Maize, Olive Oil, Rice, Sugar, Tea, Wheat",
    "Design, Finance, Legal, Logistics, Marketing, Research, Sales, Support, Team 1, Team 2",
)
_QUESTIONS_PER_ANSWER = 2


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` questions, on as many charts as that takes: one for about every 17."""
    (folder / "png").mkdir()
    lines: list[str] = []
    annotations: list[dict[str, object]] = []
    while len(lines) < size:
        number = len(annotations)
        rng = stream(seed, "chart", number)
        figure = make_figure(KINDS[number % len(KINDS)], rng)
        annotation = draw(figure, folder / "png" / f"{number}.png", rng)
        annotations.append({"image_index": number, **annotation})
        for question, answer in make_questions(figure, rng):
            row = {"question": question, "input": number, "answer": "yes" if answer else "no"}
            lines.append(json.dumps(row) + "\n")
    (folder / "questions.jsonl").write_text("".join(lines[:size]), encoding="utf-8")
    (folder / "annotations.json").write_text(json.dumps(annotations), encoding="utf-8")


def make_figure(kind: str, rng: np.random.Generator) -> Figure:
    is_curve = kind in (LINE, DOT_LINE)
    count = int(rng.integers(2, 7) if is_curve else rng.integers(3, 9))
    names = rng.choice(rng.choice(_NAMES).split(", "), count, replace=False).tolist()
    if is_curve:
        places = np.linspace(0, 1, rng.integers(5, 16))
        values = np.array([_curve(places, rng) for _ in names])
    else:
        values = rng.choice(np.arange(6.0, 100, 3), (count, 1), replace=False)
    return Figure(kind, names, _colours(count, rng), values)


def make_questions(figure: Figure, rng: np.random.Generator) -> Iterator[tuple[str, bool]]:
    """Ask each template as often where its answer is yes as where it is no."""
    for template, truths in _truths(figure).items():
        cases = list(permutations(range(len(figure.names)), truths.ndim))
        yes, no = ([case for case in cases if truths[case] == want] for want in (True, False))
        count = min(_QUESTIONS_PER_ANSWER, len(yes), len(no))
        for answer, options in ((True, yes), (False, no)):
            for at in rng.permutation(len(options))[:count]:
                yield template.format(*(figure.names[one] for one in options[at])), answer


def _truths(figure: Figure) -> dict[str, Flags]:
    """Return each template's answer for each series, or each pair."""
    values = figure.values
    below = np.asarray((values[:, None] < values).all(2))
    pairs = {"Is {} less than {}?": below, "Is {} greater than {}?": below.T}
    if values.shape[1] == 1:
        sizes, order = values[:, 0], np.sort(values[:, 0])
        return pairs | {
            "Is {} the minimum?": sizes == order[0],
            "Is {} the maximum?": sizes == order[-1],
            "Is {} the low median?": sizes == order[(len(order) - 1) // 2],
            "Is {} the high median?": sizes == order[len(order) // 2],
        }
    area = np.asarray(np.trapezoid(values))
    roughness = np.abs(np.diff(values, 2)).sum(1).round(6)
    return pairs | {
        "Does {} have the minimum area under the curve?": area == area.min(),
        "Does {} have the maximum area under the curve?": area == area.max(),
        "Is {} the smoothest?": roughness == roughness.min(),
        "Is {} the roughest?": roughness == roughness.max(),
        "Does {} have the lowest value?": values.min(1) == values.min(),
        "Does {} have the highest value?": values.max(1) == values.max(),
        "Does {} intersect {}?": ~below & ~below.T,
    }


def _curve(places: Floats, rng: np.random.Generator) -> Floats:
    level, slope, bend = rng.uniform(20, 80), rng.normal(0, 25), rng.normal(0, 40)
    noise = rng.normal(0, rng.uniform(1, 6), len(places))
    shape = [0 * places, bend * (places - 0.5) ** 2, noise][rng.choice(3, p=[0.2, 0.3, 0.5])]
    return np.asarray(level + slope * (places - 0.5) + shape)


def _colours(count: int, rng: np.random.Generator) -> list[str]:
    hues = (rng.random() + (rng.permutation(count) + rng.uniform(0, 0.5, count)) / count) % 1
    shades = (colorsys.hsv_to_rgb(h, rng.uniform(0.45, 1), rng.uniform(0.5, 1)) for h in hues)
    return [to_hex(shade) for shade in shades]
