"""Draw charts with matplotlib, Plotly and Vega-Lite, read them, and compare the values.

    python benchmarks/chart_tables.py OUT [--charts N] [--styles tuning|validation|test]

A value is right if it is within 2% of the data's range, which the axis's is at least, under its own
category and series. A chart that is refused has none right. Plotly needs Chromium.
"""

import argparse
import json
import math
import random
import statistics
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import tables
from drawing.charts import Made, make_chart
from drawing.painters import STYLES, plotly_painter, with_matplotlib, with_vega_lite
from PIL import Image

from progsmith.languages.charts.picture import decode
from progsmith.languages.charts.reader.read import read_file

TOLERANCE, JPEG_SHARE = 0.02, 0.2


def draw(folder: Path, count: int, styles: str) -> None:
    folder.mkdir(parents=True)
    with plotly_painter() as with_plotly:
        painters = {
            "matplotlib": with_matplotlib,
            "plotly": with_plotly,
            "vega-lite": with_vega_lite,
        }
        for number in range(count):
            rng, library = random.Random(f"{styles} {number}"), [*painters][number % 3]
            made, look = make_chart(rng), rng.choice(STYLES[styles][library])
            picture = Image.fromarray(decode(painters[library](made, look, rng)))
            name = f"{number:03}.{'jpg' if rng.random() < JPEG_SHARE else 'png'}"
            picture.save(folder / name, quality=80)
            truth = {"picture": name, "library": library, "style": look, "made": asdict(made)}
            (folder / f"{number:03}.json").write_text(json.dumps(truth))


def verdicts(made: Made, record: dict) -> list[tuple[bool, bool]]:
    """Say of each value whether it was read rightly, and whether it was given with no doubt."""

    def key(*names: str) -> tuple[str, ...]:
        return tuple("".join(filter(str.isalnum, name.casefold())) for name in names)

    is_single, columns = "" in made.series, [*zip(*made.series.values(), strict=True)]
    read = {key(d[0], "" if is_single else d[1]): (d[2], d[7]) for d in record.get("data", ())}
    scale = (lambda v: math.log10(max(v, 1e-9))) if made.is_log else float
    ends = [sum(c) for c in columns] if made.kind == "stacked" else [v for c in columns for v in c]
    ends = [*map(scale, ends), *[0] * (made.kind != "lines" and not made.is_log)]
    whole = sum(ends) / 100 if made.is_round else 1
    slack, found = TOLERANCE * (100 if made.is_round else max(ends) - min(ends)), []
    for name, values in made.series.items():
        for category, value in zip(made.categories, values, strict=True):
            given, doubt = read.get(key(category, name), (math.inf, "missing"))
            found.append((abs(scale(given) - scale(value) / whole) <= slack, not doubt))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--charts", type=int, default=300)
    parser.add_argument("--styles", choices=STYLES, default="test")
    arguments = parser.parse_args()
    if not arguments.out.exists():
        draw(arguments.out, arguments.charts, arguments.styles)
    groups, seconds, refused = defaultdict(list), [], 0
    for file in sorted(arguments.out.glob("*.json")):
        truth, started = json.loads(file.read_text()), time.process_time()
        record, made = (
            read_file(file.with_name(truth["picture"]).read_bytes()),
            Made(**truth["made"]),
        )
        seconds.append(time.process_time() - started)
        refused += not record.get("data")
        for group in "All", truth["library"], made.kind, Path(truth["picture"]).suffix:
            groups[group] += verdicts(made, record)
    tables.header("Charts", "Values", "Right", "Given with no doubt", "Right, of those")
    for name, found in groups.items():
        sure = [is_right for is_right, is_sure in found if is_sure]
        right = statistics.mean(float(is_right) for is_right, _ in found)
        tables.row(name, len(found), right, len(sure) / len(found), sum(sure) / max(len(sure), 1))
    print(
        f"\nRefused: {refused}. The median chart took {statistics.median(seconds):.2f} CPU seconds."
    )


if __name__ == "__main__":
    main()
