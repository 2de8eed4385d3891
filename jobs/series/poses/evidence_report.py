"""How far a pose run agrees with labels, as a section of its report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, confusion_table, figure, share, side_by_side, table
from progsmith._report.plot import Axis, Plot

Row = Mapping[str, Any]


def evidence_section(title: str, lead: str, evidence: Row) -> Section:
    """`evidence` is what `evaluate` returns."""
    rows, confusion = evidence["behaviours"], evidence["confusion"]
    true = [row["labelled as"] for row in confusion]
    said = list(confusion[0])[1:]
    counts = [[row[name] for name in said] for row in confusion]
    totals = (_totals(row["behaviour"], evidence["totals"]) for row in rows)
    confused = confusion_table(true, said, counts)
    return Section(
        title,
        f"{lead} An unanswered frame counts as a no. Intervals are 95%, from resampling.",
        [
            table("Frames", map(_frames, rows)),
            table("Bouts", map(_bouts, rows)),
            side_by_side(_by_recording(evidence["recordings"]), *totals),
            figure("Frames, by what was labelled and predicted", confused),
            table("Each recording", map(_recording, evidence["recordings"])),
        ],
    )


def _frames(row: Row) -> dict[str, Any]:
    ratio = f"{row['predicted'] / row['labelled']:.2f}" if row["labelled"] else "none labelled"
    return {
        "Behaviour": row["behaviour"],
        "F1": row["f1"],
        "Interval": _span(row["f1_interval"]),
        "Labelled frames": row["labelled"],
        "Time, predicted over labelled": ratio,
        "Unanswered frames": row["unanswered"],
    }


def _bouts(row: Row) -> dict[str, Any]:
    return {
        "Behaviour": row["behaviour"],
        "Labelled bouts": row["labelled_bouts"],
        "Predicted bouts": row["predicted_bouts"],
        "Bout precision": row["bout_precision"],
        "Bout recall": row["bout_recall"],
    }


def _recording(row: Row) -> dict[str, Any]:
    return {
        "Recording": row["recording"],
        "Mean F1": row["f1"],
        "Interval": _span(row["f1_interval"]),
    }


def _span(interval: Sequence[float] | None) -> str:
    return " to ".join(map(share, interval or ()))


def _by_recording(rows: Sequence[Row]) -> Element:
    scored = sorted((row for row in rows if row["f1"] is not None), key=lambda row: row["f1"])
    plot = Plot(
        Axis.counting("Recordings, from the worst", [len(scored) + 0.5]), Axis.share("Mean F1")
    )
    for place, row in enumerate(scored, 1):
        plot.line([(place, end) for end in row["f1_interval"] or ()], draw.GREY)
        plot.dot((place, row["f1"]), draw.BLUE, 4, row["recording"])
    return figure("F1 of each recording", plot.drawn())


def _totals(behaviour: str, rows: Sequence[Row]) -> Element:
    rows = [row for row in rows if row["behaviour"] == behaviour]
    points = [(row["labelled_s"], row["predicted_s"]) for row in rows]
    most = math.ceil(max(map(max, points)) * 1.05) or 1
    plot = Plot(Axis.counting("Labelled (s)", [most]), Axis.counting("Predicted (s)", [most]))
    plot.line([(0, 0), (most, most)], draw.FAINT)
    for point, row in zip(points, rows, strict=True):
        plot.dot(point, draw.BLUE, 4, row["recording"])
    return figure(f"Total time of {behaviour}, in each recording", plot.drawn())
