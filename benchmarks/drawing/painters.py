"""Draw a made-up chart in one of a library's styles, and return it as a PNG."""

import base64
import contextlib
import io
import json
import random
import re
import shutil
import textwrap
from collections.abc import Callable, Iterator

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure

from drawing.charts import Made

STYLES = {
    "tuning": {
        "matplotlib": ["default", "ggplot", "dark_background", "seaborn-v0_8-whitegrid", "bmh"],
        "plotly": ["plotly", "simple_white"],
        "vega-lite": ["", "dark"],
    },
    "validation": {
        "matplotlib": [
            "fivethirtyeight",
            "seaborn-v0_8",
            "Solarize_Light2",
            "tableau-colorblind10",
            "classic",
            "seaborn-v0_8-ticks",
        ],
        "plotly": ["plotly_white", "plotly_dark", "ggplot2", "seaborn", "presentation"],
        "vega-lite": [
            "excel",
            "ggplot2",
            "quartz",
            "vox",
            "fivethirtyeight",
            "latimes",
            "googlecharts",
            "powerbi",
        ],
    },
    "test": {
        "matplotlib": [
            "petroff10",
            *(f"seaborn-v0_8-{name}" for name in ("darkgrid", "pastel", "muted", "paper", "talk")),
        ],
        "plotly": ["xgridoff", "ygridoff", "gridon", "none"],
        "vega-lite": ["carbonwhite", "carbong10", "carbong90", "carbong100", "urbaninstitute"],
    },
}
Painter = Callable[[Made, str, random.Random], bytes]


def with_matplotlib(made: Made, look: str, rng: random.Random) -> bytes:
    with style.context(["default", look]):
        figure, file = (
            Figure((rng.uniform(6.5, 9), rng.uniform(4.4, 5.6)), layout="constrained"),
            io.BytesIO(),
        )
        axes = figure.subplots()
        axes.set_title(f"{made.measure} by {made.heading.lower()}")
        (_pie if made.is_round else _on_axes)(made, axes, rng)
        if rng.random() < 0.3:
            figure.supxlabel("Source: a made-up survey, 2024", x=0.02, ha="left", size="small")
        figure.savefig(file, dpi=rng.choice([90, 100, 100, 150]))
    return file.getvalue()


def _pie(made: Made, axes, rng: random.Random) -> None:
    [values], has_legend = made.series.values(), rng.random() < 0.4
    cycle = axes._get_lines.get_next_color
    colours = [cycle() for _ in values]
    labels, shares = None if has_legend else made.categories, "%.1f%%" if made.has_labels else None
    hole = {"wedgeprops": {"width": 0.45}, "pctdistance": 0.78} if made.kind == "ring" else {}
    axes.pie(
        values,
        labels=labels,
        autopct=shares,
        colors=colours,
        startangle=rng.choice([0, 90]),
        **hole,
    )
    if has_legend:
        axes.legend(made.categories, loc="center left", bbox_to_anchor=(1, 0.5))


def _on_axes(made: Made, axes, rng: random.Random) -> None:
    places, count = np.arange(len(made.categories)), len(made.series)
    below, has_end_labels = np.zeros(len(places)), made.kind == "lines" and rng.random() < 0.25
    for at, (name, values) in enumerate(made.series.items()):
        if made.kind == "lines":
            [line] = axes.plot(places, values, marker="o" * made.has_marks, label=name)
            texts = [
                (x, y, f"{y:g}", (0, 7), "center") for x, y in enumerate(values) if made.has_labels
            ]
            texts += [(places[-1], values[-1], name, (8, -3), "left")] * has_end_labels
            for x, y, text, shift, side in texts:
                axes.annotate(
                    text, (x, y), shift, textcoords="offset points", ha=side, color=line.get_color()
                )
            continue
        width = 0.8 / count if made.kind == "grouped" else 0.7
        shift = (at - (count - 1) / 2) * width * (made.kind == "grouped")
        bars = (axes.barh if made.is_lying else axes.bar)(
            places + shift, values, width, below, label=name, color=f"C{at}"
        )
        below = below + np.multiply(values, made.kind == "stacked")
        if made.has_labels:
            axes.bar_label(
                bars,
                fmt="%g",
                label_type="center" if made.kind == "stacked" else "edge",
                size="small",
            )
    across, along = (axes.yaxis, axes.xaxis) if made.is_lying else (axes.xaxis, axes.yaxis)
    is_crowded = not made.is_lying and max(map(len, made.categories)) * len(places) > 45
    turn = rng.choice([45, 30, 90, 0 if len(places) < 7 else 45]) if is_crowded else 0
    names = [
        textwrap.fill(name, 13) if is_crowded and not turn else name for name in made.categories
    ]
    across.set_ticks(
        places, names, rotation=turn, ha="right" if made.is_lying or turn in (30, 45) else "center"
    )
    along.set_label_text(made.axis_title)
    across.set_label_text(made.heading * (rng.random() < 0.5))
    if made.is_log:
        (axes.set_xscale if made.is_lying else axes.set_yscale)("log")
    if has_end_labels:
        axes.spines[["top", "right"]].set_visible(False)
    elif count > 1:
        above = {"loc": "outside lower center", "ncols": count}
        rng.choice(
            [
                axes.legend,
                lambda: axes.figure.legend(**above),
                lambda: axes.figure.legend(loc="outside right upper"),
            ]
        )()


def with_vega_lite(made: Made, look: str, rng: random.Random) -> bytes:
    import vl_convert

    rows = [
        {"c": c, "s": name, "v": v}
        for name, values in made.series.items()
        for c, v in zip(made.categories, values, strict=True)
    ]
    category = {"field": "c", "type": "nominal", "sort": None, "title": made.heading}
    value = {"field": "v", "type": "quantitative", "title": made.axis_title}
    value |= {"scale": {"type": "log"}, "stack": None} if made.is_log else {}
    if made.is_round:
        mark, encoding = (
            {"type": "arc", "innerRadius": 70 * (made.kind == "ring")},
            {"theta": value, "color": category},
        )
    else:
        across, along = "yx" if made.is_lying else "xy"
        turn = {} if made.is_lying or rng.random() < 0.5 else {"axis": {"labelAngle": -45}}
        mark = (
            {"type": "line", "point": made.has_marks} if made.kind == "lines" else {"type": "bar"}
        )
        encoding = {across: category | turn, along: value}
        encoding |= {"color": {"field": "s", "title": None}} if "" not in made.series else {}
        encoding |= {f"{across}Offset": {"field": "s"}} if made.kind == "grouped" else {}
    layers = [{"mark": mark}]
    if made.has_labels and made.kind == "bars":
        beside = {"align": "left", "dx": 3} if made.is_lying else {"dy": -7}
        layers.append(
            {
                "mark": {"type": "text", "color": "#888", **beside},
                "encoding": {"text": {"field": "v"}},
            }
        )
    size = {"width": rng.randint(380, 600), "height": rng.randint(260, 380)}
    title = f"{made.measure} by {made.heading.lower()}"
    chart = {
        "title": title,
        "data": {"values": rows},
        "encoding": encoding,
        "layer": layers,
        **size,
    }
    drawing = vl_convert.vegalite_to_svg(chart, theme=look or None, allowed_base_urls=[])
    # Text in a font that is not installed would be left out.
    drawing = re.sub(r'(font-family="[^"]*)', r"\1, sans-serif", drawing)
    return vl_convert.svg_to_png(drawing, rng.choice([1, 1.5, 2]))


@contextlib.contextmanager
def plotly_painter() -> Iterator[Painter]:
    """Plotly draws in a browser."""
    import plotly.graph_objects as go
    from playwright.sync_api import sync_playwright
    from plotly.offline import get_plotlyjs

    def paint(made: Made, look: str, rng: random.Random) -> bytes:
        figure, names = go.Figure(), made.categories
        for name, values in made.series.items():
            shown = {"name": name, "text": values if made.has_labels else None}
            if made.is_round:
                figure.add_pie(labels=names, values=values, hole=0.45 * (made.kind == "ring"))
            elif made.kind == "lines":
                mode = "lines" + "+markers" * made.has_marks + "+text" * made.has_labels
                figure.add_scatter(x=names, y=values, mode=mode, textposition="top center", **shown)
            else:
                x, y = (values, names) if made.is_lying else (names, values)
                figure.add_bar(x=x, y=y, orientation="h" if made.is_lying else "v", **shown)
        across, along = ("yaxis", "xaxis") if made.is_lying else ("xaxis", "yaxis")
        axes = {
            across: {"type": "category"},
            along: {"title": made.axis_title, "type": "log" if made.is_log else "linear"},
        }
        title, mode = (
            f"{made.measure} by {made.heading.lower()}",
            "stack" if made.kind == "stacked" else "group",
        )
        figure.update_layout(template=look, title=title, barmode=mode, **axes)
        size = {"format": "png", "width": rng.randint(640, 900), "height": rng.randint(450, 560)}
        address = page.evaluate(
            "([f, s]) => Plotly.toImage(f, s)", [json.loads(figure.to_json()), size]
        )
        return base64.b64decode(address.partition(",")[2])

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.context.set_offline(True)
        page.add_script_tag(content=get_plotlyjs())
        yield paint
