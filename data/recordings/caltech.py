"""The text file of the Caltech Behavior Annotator: streams of bouts, in frames from 1."""

import re
from pathlib import Path

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.recordings.frame_labels import NOTHING
from progsmith.data.recordings.labels import Bout, Labels
from progsmith.data.tables.names import folded

_STREAM = re.compile(r"S\d+:\s+start\s+end\s+type", re.IGNORECASE)
_BOUT = re.compile(r"(\d{1,12})\s+(\d{1,12})\s+(\S.*)")
_FILLERS = ("base", *NOTHING)
"""A stream has no gaps, so one of its behaviours stands for none."""


def is_annotation(path: Path) -> bool:
    if not files.suffix_of(path).startswith(".txt"):
        return False
    return any(_STREAM.fullmatch(line.strip()) for line in files.first_lines(path, 200))


def read_annotation(path: Path) -> Labels:
    bouts, has_begun, end = [], False, 0
    for number, line in enumerate(map(str.strip, files.read_text(path).split("\n")), 1):
        if _STREAM.fullmatch(line):
            has_begun = True
        elif has_begun and line.strip("-"):
            match = _BOUT.fullmatch(line)
            if match is None or not 1 <= int(match[1]) <= int(match[2]):
                raise InputError(
                    f"{path}, line {number}: expected a first frame, a last frame and a behaviour"
                )
            end = max(end, int(match[2]))
            if folded(match[3]) not in _FILLERS:
                bouts.append(Bout("", match[3], int(match[1]) - 1, int(match[2])))
    return Labels(path, "Caltech annotator", bouts, "frames", covered=[(0, end)])
