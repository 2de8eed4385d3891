"""Which tracks are which animals, where a file's own names for them would mislead."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from operator import itemgetter

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.data.recordings.tracks.tracks import SLEAP_CSV, Tracks
from progsmith.data.tables.names import folded, quoted
from progsmith.data.tables.table import Table

_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
_UNNAMED = re.compile(r"track_\d+", re.IGNORECASE)
_SLOT = re.compile(r"animal\d+")
_NOSES = {"nose", "snout"}
_SIDES = {"left", "right", "l", "r", "top", "bottom", "side", "tip", "base", "z"}


def animals_in(
    table: Table, found: Sequence[tuple[str, Integers]], frames: Integers | None, notes: list[str]
) -> list[str]:
    """Take tracks' names with their rows, and return the animals in order.

    With `frames`, that is the order of SLEAP's H5: by number, or as the fullest frame has them.
    """
    names = sorted({name for name, rows in found if len(rows)})
    if "" in names and len(names) > 1:
        untracked = np.unique(np.concatenate([rows for name, rows in found if not name]))
        notes.append(f"{table.head.path}: {len(untracked):,} rows have no track, and go unread")
        names.remove("")
    if frames is None or len(names) < 2:
        return names
    stems = {match[1] if (match := _NUMBERED.fullmatch(name)) else None for name in names}
    if len(stems) == 1 and None not in stems:
        return sorted(names, key=len)
    present = (np.concatenate([frames[rows] for n, rows in found if n == name]) for name in names)
    moments, counts = np.unique(np.concatenate([*map(np.unique, present)]), return_counts=True)
    fullest = moments[counts.argmax()]
    listed = [(row, name) for name, rows in found if name for row in rows[frames[rows] == fullest]]
    return list(dict.fromkeys([*(name for _, name in sorted(listed, key=itemgetter(0))), *names]))


def in_one_order(found: Sequence[Tracks]) -> Iterator[Tracks]:
    """Put tracks of the same names in the same order, so that the first is always one animal."""
    orders: dict[frozenset[str], list[str]] = {}
    # A table's order is only inferred.
    for tracks in sorted(found, key=lambda tracks: tracks.format.endswith((SLEAP_CSV, "table"))):
        orders.setdefault(frozenset(map(folded, tracks.animals)), [*map(folded, tracks.animals)])
    for tracks in found:
        names = [*map(folded, tracks.animals)]
        wanted = orders[frozenset(names)]
        is_settled = names == wanted or not len(names) == len(wanted) == len(set(names))
        yield tracks if is_settled else tracks.of_animals([*map(names.index, wanted)])


def without_spare_slots(tracks: Tracks) -> Tracks:
    """DeepLabCut's SuperAnimal models write ten animals, and fill as many as they find."""
    if not all(map(_SLOT.fullmatch, tracks.animals)):
        return tracks
    filled = np.flatnonzero(tracks.usable(0).any(axis=(1, 2)))
    return tracks.of_animals(list(range(filled.max(initial=0) + 1)))


def with_fragments_joined(tracks: Tracks, notes: list[str]) -> Tracks:
    """SLEAP starts a new track when it loses an animal. Join those that can be only one animal."""
    if len(tracks.animals) < 2 or not all(map(_UNNAMED.fullmatch, tracks.animals)):
        return tracks
    present = np.isfinite(tracks.points).any(axis=1)
    most, chains = present.sum(axis=0).max(), list[list[int]]()
    seen = np.flatnonzero(present.any(axis=1))
    for at in seen[np.argsort(present[seen].argmax(axis=1), kind="stable")].tolist():
        free = [chain for chain in chains if not (present[chain] & present[at]).any()]
        if len(free) == 1 and len(chains) >= most:
            free[0].append(at)
        else:
            chains.append([at])
    if len(chains) > most:
        notes.append(
            f"{tracks.path}: {len(chains)} tracks, but at most {most} animal(s) in a frame. It is "
            "not clear which are one animal, so they stay apart. Join them in SLEAP."
        )
    if all(len(chain) == 1 for chain in chains):
        return tracks
    chains.sort()
    joined, same = tracks.of_animals([chain[0] for chain in chains]), {}
    for place, chain in enumerate(chains):
        for at in chain[1:]:
            joined.points[place][:, present[at]] = tracks.points[at][:, present[at]]
            if joined.confidence is not None and tracks.confidence is not None:
                joined.confidence[place][:, present[at]] = tracks.confidence[at][:, present[at]]
            same[tracks.animals[at]] = joined.animals[place]
        if chain[1:]:
            notes.append(
                f"{tracks.path}: {quoted(tracks.animals[at] for at in chain)} never overlap, so "
                "they are read as one animal. poses.join_tracks=false keeps them apart."
            )
    return replace(joined, fragments=same)


def with_animals_apart(tracks: Tracks, notes: list[str]) -> Tracks:
    """Split one track whose parts name their animal, as SimBA's `Nose_1` and `Nose_2` do."""
    if tracks.is_sensor or len(tracks.animals) > 1:
        return tracks
    spelt = [re.findall(r"[^\W\d_]+|\d+", part) for part in tracks.parts]
    lowered = [[word.casefold() for word in words] for words in spelt]
    noses = [words for words in lowered if _NOSES & {*words} and not _SIDES & {*words}]
    tags = [[word for word in words if word not in _NOSES] for words in noses]
    if len(tags) < 2 or not all(tags):
        return tracks
    bodies: list[dict[tuple[str, ...], int]] = [{} for _ in tags]
    for (body, tag), (at, words) in product(zip(bodies, tags, strict=True), enumerate(lowered)):
        if {*tag} <= {*words}:
            body[tuple(sorted(word for word in words if word not in tag))] = at
    is_even = all(body.keys() == bodies[0].keys() for body in bodies)
    if not is_even or len(bodies) * len(bodies[0]) != len(spelt):
        notes.append(
            f"{tracks.path}: has several noses, but its parts do not divide evenly among them, so "
            "all are read as one animal"
        )
        return tracks
    places = [[body[stem] for stem in bodies[0]] for body in bodies]
    parts = {at: "_".join(w for w in spelt[at] if w.casefold() not in tags[0]) for at in places[0]}
    return replace(
        tracks,
        animals=tuple(f"animal_{name}" if name.isdigit() else name for name in map("_".join, tags)),
        parts=tuple(parts.values()),
        heights=tuple(parts[at] for at in parts if tracks.parts[at] in tracks.heights),
        points=tracks.points[0, places],
        confidence=None if tracks.confidence is None else tracks.confidence[0, places],
    )
