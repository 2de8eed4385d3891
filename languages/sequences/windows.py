"""A window sums up each feature over some frames. Its name, such as mean_last_5, defines it."""

import re
from typing import NamedTuple

from progsmith.common.errors import InputError

_NAME = re.compile(r"(mean|min|max|slope)_(last|around|middle)_([1-9]\d{0,5})|(mean|slope)_all")
_TIMED = re.compile(
    r"(mean|min|max|deviation|share|slope|power|correlation)_over_([1-9]\d{0,11})ms"
)


class Window(NamedTuple):
    statistic: str
    anchor: str
    size: int

    @classmethod
    def parse(cls, name: str) -> "Window":
        if timed := _TIMED.fullmatch(name):
            return cls(timed[1].replace("deviation", "std"), "over", int(timed[2]))
        match = _NAME.fullmatch(name)
        if not match:
            raise InputError(
                f"Unknown window '{name}'. Write mean, min, max or slope, then last, around or "
                "middle, then a size, as in mean_last_5; or mean_all or slope_all. For poses, "
                "write share, mean, deviation, min, max, slope, power or correlation and a time, "
                "as in mean_over_500ms."
            )
        return cls(match[4], "all", 0) if match[4] else cls(match[1], match[2], int(match[3]))

    @property
    def name(self) -> str:
        size = f"_{self.size}{'ms' if self.milliseconds else ''}" if self.size else ""
        return f"{self.statistic.replace('std', 'deviation')}_{self.anchor}{size}"

    @property
    def milliseconds(self) -> int:
        """The length of a window that is set in time, or 0 for one that is set in frames."""
        return self.size if self.anchor == "over" else 0

    @property
    def gain(self) -> int:
        """Training sees a slope across its window, which is on the scale of the feature."""
        return max(self.size, 1) if self.statistic == "slope" else 1


FRAME = Window("mean", "last", 1)
"""The labelled frame itself."""
OFFERED = Window("offered", "all", 0)
"""Stands for the terms that screening offers, whose columns follow those of every window."""


def parse_windows(names: str) -> list[Window]:
    """Read the setting `rules.windows`."""
    return list(dict.fromkeys(map(Window.parse, names.replace(",", " ").split())))
