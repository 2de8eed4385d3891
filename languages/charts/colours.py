"""What people call a chart's colours."""

import colorsys
from bisect import bisect
from collections.abc import Iterable

from progsmith.languages.charts.chart import Colour

_HUES = (18, 42, 68, 168, 188, 255, 312, 345)  # Where each ends, in degrees.
_NAMES = ("red", "orange", "yellow", "green", "teal", "blue", "purple", "pink", "red")
_TOLD_APART = 60  # In the sum of the channels.


def colour_names(colours: Iterable[Colour]) -> dict[Colour, str]:
    """Of two that would share a name, one is light and the other dark."""
    names = {colour: _name(colour) for colour in colours}
    for name in sorted({*names.values()}):
        alike = sorted((colour for colour in names if names[colour] == name), key=sum)
        if alike and sum(alike[-1]) - sum(alike[0]) > _TOLD_APART and len(alike) == 2:
            base = name.split()[-1]
            names |= {alike[0]: f"dark {base}", alike[-1]: f"light {base}"}
    return names


def other_names(names: Iterable[str]) -> dict[str, str]:
    """Beside a dark one, a plain colour is also called light."""
    known = {*names}
    found = {name: name.replace("grey", "gray") for name in known if "grey" in name}
    found |= {"dark blue": "navy blue"} if "dark blue" in known else {}
    plain = (name for name in known if f"dark {name}" in known and f"light {name}" not in known)
    return found | {name: f"light {name}" for name in plain}


def _name(colour: Colour) -> str:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in colour))
    if max(colour) - min(colour) < 22 or (saturation < 0.17 and lightness < 0.8):
        return "black" if lightness < 0.2 else "white" if lightness > 0.96 else "grey"
    name = _NAMES[bisect(_HUES, 360 * hue)]
    if name in ("orange", "yellow") and lightness < 0.4:
        return "brown" if 360 * hue < 55 else "green"
    if name == "red" and (lightness > 0.75 or saturation < 0.35):
        return "pink" if lightness > 0.6 else "brown"
    return f"dark {name}" if lightness < 0.24 else f"light {name}" if lightness > 0.7 else name
