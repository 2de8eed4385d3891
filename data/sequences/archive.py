"""The files of the UCR and UEA archives: NAME_TRAIN and NAME_TEST, as .ts or .tsv.

A line is one example. In .ts, colons divide its channels and then its label, below a header of
@tags. In .tsv, the label comes first, and there is one channel.
"""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.arrays import Floats
from progsmith.common.errors import InputError, warn
from progsmith.common.files import first_lines, read_text, stem_of, suffix_of, visible_files
from progsmith.data.sequences.arrays import Sequences, Sources, checked
from progsmith.data.sequences.uneven import (
    at_even_steps,
    fill_gaps,
    padded,
    usual_step,
    without_padding,
)

Split = Literal["TRAIN", "TEST"]

SUFFIXES = (".ts", ".ts.gz", ".tsv", ".tsv.gz")
_TS_COMMENTS = ("#", "%")
_MISSING = ("?", "", "na", "n/a", "nan")
_NUMERAL = re.compile(r"[-+\N{MINUS SIGN}]?\.?\d")
_OUTER_COLON = re.compile(r":(?![^()]*\))")
"""A time stamp may have colons too."""
_LINES_TO_RECOGNISE, _LONG_COUNT = 10, 5


class _Header(NamedTuple):
    """What a file says of all its examples. A .tsv file says nothing."""

    is_labelled: bool = True
    is_regression: bool = False
    classes: tuple[str, ...] = ()
    channels: int | None = None
    is_even: bool = False
    length: int | None = None
    is_stamped: bool = False


def recognise(path: Path) -> bool:
    if not path.is_dir():
        return _is_ts(path) or _is_split(path, "TRAIN") or _is_split(path, "TEST")
    return any(_is_split(file, s) for file in visible_files(path) for s in ("TRAIN", "TEST"))


def find_split(path: Path, split: Split) -> Path:
    """Return a file as it is given, or a folder's file of that split."""
    if not path.is_dir():
        return path
    found = [file for file in visible_files(path) if _is_split(file, split)]
    # Some problems come with other versions beside them, such as NAME_eq_TRAIN.ts.
    usual = f"{path.resolve().name}_{split}".lower()
    found = [file for file in found if stem_of(file).lower() == usual] or found
    if not found:
        raise InputError(f"{path}: holds no NAME_{split}.ts or .tsv. Name the file to use.")
    if len({stem_of(file).lower() for file in found}) > 1:
        names = ", ".join(file.name for file in found)
        raise InputError(f"{path}: holds several problems ({names}). Name the file to use.")
    return found[0]


def has_labels(path: Path) -> bool:
    return not _is_ts(path) or _read_header(path, _lines(path)).is_labelled


def read_archive(
    path: Path,
    *,
    need_labels: bool,
    allow_gaps: bool = False,
    like: tuple[bool | None, float] = (None, 0.0),
) -> Sequences:
    """Read a file, with its missing values filled in. `like` is as `read_folder` has it."""
    lines, is_ts, (numeric, step) = _lines(path), _is_ts(path), like
    header = _read_header(path, lines) if is_ts else _Header()
    if need_labels and not header.is_labelled:
        raise InputError(f"{path}: its header says that it has no labels, and they are needed here")
    numeric = header.is_regression if numeric is None else numeric
    series, labels, rows = [], [], list(lines)
    if header.is_stamped:
        step = step or usual_step(
            [_readings(p, _ts_fields(p, line, header)[0]) for p, line in rows]
        )
    for place, line in rows:
        channels, label = _ts_fields(place, line, header) if is_ts else _tsv_fields(place, line)
        if header.is_stamped:
            series.append(at_even_steps(_readings(place, channels), step, place))
        else:
            series.append(_values(place, channels))
        _check_shape(place, series[-1], series[0], header)
        if len(series) == 1 and _numbers_the_columns(line):
            raise InputError(f"{place}: only numbers the columns. Save the file with no header.")
        if not allow_gaps and np.isnan(series[-1]).all(axis=0).any():
            raise InputError(f"{place}: has a channel with no values. If it is a title, remove it.")
        if need_labels:
            label = _label(place, label.strip(), header)
            labels.append(str(_number(place, label)) if numeric else label)
    series = [*map(without_padding, series)]
    if gaps := sum(map(fill_gaps, series)):
        warn([f"{path}: filled in {gaps:,} missing value(s), each from its neighbours in time"])
    frames, lengths = padded(series, str(path))
    typed = np.array(labels, float) if numeric else _typed(labels, header.classes)
    sources, given = Sources(*[str(path)] * 4), typed if need_labels else None
    read = checked(frames, given, lengths, sources=sources, allow_gaps=allow_gaps, numeric=numeric)
    return replace(read, step=step * header.is_stamped)


def _is_ts(path: Path) -> bool:
    return suffix_of(path) in SUFFIXES[:2]


def _is_split(file: Path, split: Split) -> bool:
    """A sensor's table may be named so too, but it has a header."""
    if suffix_of(file) not in SUFFIXES or not stem_of(file).upper().endswith(f"_{split}"):
        return False
    if _is_ts(file):
        return True
    with contextlib.suppress(InputError):
        first = next(filter(str.strip, first_lines(file, _LINES_TO_RECOGNISE)), "")
        # One with a slip or the wrong separator is still ours to refuse.
        _, *cells = (cell.strip('" \n').lower() for cell in re.split("[\t;,]", first))
        are_numbers = [bool(_NUMERAL.match(cell)) for cell in cells if cell not in _MISSING]
        return 2 * sum(are_numbers) > len(are_numbers)
    return False


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    comments = _TS_COMMENTS if _is_ts(path) else ()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(comments):
            yield f"{path}, line {number}", line


def _read_header(path: Path, lines: Iterator[tuple[str, str]]) -> _Header:
    """Take the lines up to @data."""
    tags: dict[str, list[str]] = {}
    for place, line in lines:
        tag, *words = line.split()
        if not tag.startswith("@"):
            raise InputError(f"{place}: expected a tag such as @classLabel, or else @data")
        if tag.lower() == "@data":
            break
        tags[tag[1:].lower().replace("_", "")] = words  # sktime has written @class_label.
    else:
        raise InputError(f"{path}: has no line that says @data")

    def flag(name: str, default: bool = False) -> bool:
        word, *_ = tags.get(name.lower(), [str(default)]) or [""]
        if word.lower() not in ("true", "false"):
            raise InputError(f"{path}: @{name} must be followed by true or false")
        return word.lower() == "true"

    def count(name: str) -> int | None:
        word = "".join(tags.get(name.lower(), []))
        return int(word) or None if word.isdecimal() else None

    is_regression = flag("targetLabel")
    return _Header(
        is_regression or flag("classLabel", default=True),
        is_regression,
        tuple(tags.get("classlabel", [])[1:]),
        count("dimensions") or (1 if flag("univariate") else None),
        flag("equalLength") and not flag("timeStamps"),
        count("seriesLength"),
        flag("timeStamps"),
    )


def _ts_fields(place: str, line: str, header: _Header) -> tuple[list[list[str]], str]:
    """Return the texts of each channel's values, and the label."""
    parts = _OUTER_COLON.split(line) if header.is_stamped else line.split(":")
    # sktime ends every channel with a colon, even where no label follows.
    label = parts.pop() if header.is_labelled or not parts[-1].strip() else ""
    if not parts:
        raise InputError(f"{place}: expected values, a colon and then a label")
    return [part.split(",") for part in parts], label


def _tsv_fields(place: str, line: str) -> tuple[list[list[str]], str]:
    label, *values = line.replace('"', "").split("\t")
    if not values:
        raise InputError(f"{place}: expected a label and then values, with tabs between them")
    return [values], label


def _values(place: str, channels: list[list[str]]) -> Floats:
    """Return frames x channels, with NaN for what is missing."""
    values = np.full((max(map(len, channels)), len(channels)), np.nan)
    for column, texts in enumerate(channels):
        values[: len(texts), column] = [_number(place, text) for text in texts]
    return values


def _readings(place: str, channels: list[list[str]]) -> list[Floats]:
    """Return each channel's (time, value) pairs as two rows. A date counts in seconds."""
    found = []
    for texts in ([text.strip() for text in texts if text.strip()] for texts in channels):
        times, values = texts[::2], texts[1::2]
        if len(times) != len(values) or any(
            t[0] + v[-1] != "()" for t, v in zip(times, values, strict=True)
        ):
            raise InputError(f"{place}: expected pairs such as (0,1.5), as @timeStamps is true")
        rows = [_time(place, text[1:]) for text in times], [_number(place, v[:-1]) for v in values]
        found.append(np.array(rows))
    return found


def _time(place: str, text: str) -> float:
    with contextlib.suppress(ValueError):
        if np.isfinite(float(text)):
            return float(text)
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{place}: '{text[:40]}' is not a time such as 3.5 or 2007-01-31 09:30"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _number(place: str, text: str) -> float:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        if text.strip().lower() in _MISSING:
            return np.nan
        raise InputError(f"{place}: '{text.strip()[:40]}' is not a number") from None


def _numbers_the_columns(line: str) -> bool:
    """pandas writes such a header by default, and it would pass for an example."""
    _, *cells = line.replace('"', "").rstrip().split("\t")
    counts = ([*map(str, range(first, first + len(cells)))] for first in (0, 1))
    return len(cells) >= _LONG_COUNT and cells in counts


def _check_shape(place: str, values: Floats, first: Floats, header: _Header) -> None:
    length, channels = values.shape
    if channels != (expected := header.channels or first.shape[1]):
        raise InputError(f"{place}: has {channels} channel(s), and the file should have {expected}")
    if header.is_even and length != (expected := header.length or len(first)):
        raise InputError(
            f"{place}: has {length:,} values in a channel, but the header says that every "
            f"series has the same length, {expected:,}"
        )


def _label(place: str, label: str, header: _Header) -> str:
    """Return the label as the header spells it. There, a label may span several words."""
    if label in ("?", ""):
        raise InputError(f"{place}: has no label")
    if not header.classes or label in header.classes:
        return label
    words = label.split()
    spans = {" ".join(header.classes[at : at + len(words)]) for at in range(len(header.classes))}
    alike = [span for span in spans if span.lower() == " ".join(words).lower()]
    alike = [label] if label in alike else alike
    if len(alike) != 1 or all(map(str.isdecimal, words)):
        declared = " ".join(header.classes)
        raise InputError(f"{place}: the label '{label[:40]}' is not in @classLabel {declared}")
    return alike[0]


def _typed(labels: list[str], declared: tuple[str, ...]) -> NDArray[Any]:
    """Return whole numbers if every class is one, so that `1` and `1.0e+00` are the same class.

    A header may declare such spellings as different classes, and then they stay text.
    """
    with contextlib.suppress(ValueError):
        numbers = {text: float(text) for text in (*declared, *labels)}
        are_whole = all(value.is_integer() and abs(value) < 2**53 for value in numbers.values())
        if are_whole and len({*numbers.values()}) >= len(set(declared)):
            return np.array([int(numbers[label]) for label in labels])
    return np.array(labels)
