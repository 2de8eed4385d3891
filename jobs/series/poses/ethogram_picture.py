"""Draw one recording's predicted bouts under its labelled ones."""

from xml.etree.ElementTree import Element

import numpy as np

from progsmith._report import drawing as draw
from progsmith._report.blocks import time_unit
from progsmith._report.markup import tag
from progsmith._report.plot import Axis
from progsmith.common.arrays import Flags
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.features.signals import runs
from progsmith.languages.poses.output.ethogram import Ethogram, labels_of
from progsmith.languages.poses.programs.runtime import lane_names

_MARGIN, _NAME, _LANE, _BAR = 20, 22, 54, 16
_HELD_OUT = draw.tint(draw.ORANGE, 0.25)
_KEY = {
    "Labelled": draw.INK,
    "Predicted": draw.BLUE,
    "Held out": _HELD_OUT,
    "Not annotated, or not tracked": draw.GREY,
}


def draw_ethogram(
    ethogram: Ethogram, truth: Truth | None, is_held_out: bool, width: int
) -> Element:
    recording, shapes, span = ethogram.recording, [], width - 2 * _MARGIN
    below_key = 28 if width == draw.WIDE else 48
    # Bouts are drawn to half a pixel, so that a long recording makes no larger a file.
    count = 2 * span
    times = recording.times - recording.times[0]
    columns = np.minimum(times / times[-1] * count, count - 1).astype(int)

    def bars(on: Flags, y: float, height: float, colour: str) -> Element:
        covered = np.zeros(count, bool)
        for first, after in np.c_[runs(on)].tolist():
            covered[columns[first] : max(columns[after], columns[first] + 1)] = True
        boxes = (np.c_[runs(covered)] / 2).tolist()
        path = "".join(f"M{_MARGIN + a:g} {y:g}h{b - a:g}v{height:g}h{a - b:g}z" for a, b in boxes)
        return tag("path", d=path, fill=colour)

    names, nothing = lane_names(ethogram.lanes), np.zeros(len(recording), bool)
    scored = truth.scored if truth else nothing
    for at, lane in enumerate(ethogram.lanes):
        top = below_key + at * (_NAME + _LANE) + _NAME
        upper, lower = top + 6, top + 8 + _BAR
        shapes += [
            tag("rect", x=_MARGIN, y=top, width=span, height=_LANE - 8, fill="#f6f7f9"),
            bars(scored & is_held_out, top, _LANE - 8, _HELD_OUT),
            bars(~scored, upper, _BAR, draw.GREY),
            bars(np.isnan(lane.probability), lower, _BAR, draw.GREY),
            bars(labels_of(lane, truth) if truth else nothing, upper, _BAR, draw.INK),
            bars(lane.on, lower, _BAR, draw.BLUE),
            draw.label(_MARGIN, top - 11, draw.shortened(names[at], span // 9)),
        ]
    bottom = below_key + len(names) * (_NAME + _LANE)
    unit, size = time_unit(times[-1])
    axis = Axis.counting(f"Time ({unit})", [times[-1] / size], whole=False)
    for tick in axis.ticks:
        x = _MARGIN + span * tick / axis.high
        shapes += [
            draw.line([(x, bottom - 8), (x, bottom - 2)], draw.GREY),
            draw.label(x, bottom + 9, axis.spell(tick), "middle", fill=draw.MUTED),
        ]
    title = draw.label(width / 2, bottom + 30, axis.title, "middle")
    return draw.drawing(width, bottom + 44, shapes, title, draw.legend(_MARGIN, width, _KEY))
