"""Which tracks are which animals, where a file's own names for them would mislead."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from progsmith.common.arrays import Integers
from progsmith.data.recordings.tracks import Tracks
from progsmith.data.tables.names import folded, quoted

_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
_UNNAMED = re.compile(r"track_\d+", re.IGNORECASE)
_SLOT = re.compile(r"animal\d+")
_NOSES = {"nose", "snout"}
_SIDES = {"left", "right", "l", "r", "top", "bottom", "side", "tip", "base", "z"}


def in_track_order(names: np.ndarray, frames: Integers) -> list[str]:
    """Order a table's animals as SLEAP's H5 would: by number, or as its fullest frame has them."""
    different, codes = np.unique(names, return_inverse=True)
    matches = [_NUMBERED.fullmatch(name) for name in different.tolist() if name]
    if all(matches) and len({match[1] for match in matches if match}) <= 1:
        return sorted(different.tolist(), key=lambda name: (len(name), name))
    present = np.unique(frames * len(different) + codes) // len(different)
    moments, counts = np.unique(present, return_counts=True)
    return list(
        dict.fromkeys([*names[frames == moments[counts.argmax()]].tolist(), *different.tolist()])
    )


def in_one_order(found: Sequence[Tracks]) -> list[Tracks]:
    """Put tracks of the same names in the same order, so that the first is always one animal."""
    orders: dict[frozenset[str], list[str]] = {}
    # A table's order is only inferred.
    for tracks in sorted(found, key=lambda own: own.format.endswith(("SLEAP CSV", "table"))):
        orders.setdefault(frozenset(map(folded, tracks.animals)), [*map(folded, tracks.animals)])

    def reordered(tracks: Tracks) -> Tracks:
        own = [*map(folded, tracks.animals)]
        wanted = orders[frozenset(own)]
        is_settled = own == wanted or not len(own) == len(wanted) == len(set(own))
        return tracks if is_settled else tracks.of_animals([*map(own.index, wanted)])

    return [*map(reordered, found)]


def without_spare_slots(tracks: Tracks) -> Tracks:
    """DeepLabCut's SuperAnimal models write ten animals, and fill as many as they find."""
    if not all(map(_SLOT.fullmatch, tracks.animals)):
        return tracks
    filled = np.flatnonzero(tracks.ever_seen(0).any(axis=1))
    return tracks.of_animals(list(range(filled.max(initial=0) + 1)))


def with_fragments_joined(tracks: Tracks) -> Tracks:
    """SLEAP starts a new track when it loses an animal. Join those that can be only one animal."""
    if len(tracks.animals) < 2 or not all(map(_UNNAMED.fullmatch, tracks.animals)):
        return tracks
    present = np.isfinite(tracks.points).any(axis=1)
    most = present.sum(axis=0).max()
    chains: list[list[int]] = []
    for at in sorted(
        np.flatnonzero(present.any(axis=1)).tolist(), key=lambda n: present[n].argmax()
    ):
        free = [chain for chain in chains if not (present[chain] & present[at]).any()]
        if len(free) == 1 and len(chains) >= most:
            free[0].append(at)
        else:
            chains.append([at])
    notes = list(tracks.notes)
    if len(chains) > most:
        notes.append(
            f"{tracks.path}: {len(chains)} tracks, but at most {most} animal(s) in a frame. It is "
            "not clear which are one animal, so they stay apart. Join them in SLEAP."
        )
    if all(len(chain) == 1 for chain in chains):
        return replace(tracks, notes=notes)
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
    return replace(joined, fragments=same, notes=notes)


def with_animals_apart(tracks: Tracks) -> Tracks:
    """Split one track whose parts name their animal, as SimBA's `Nose_1` and `Nose_2` do."""
    if tracks.is_sensor or len(tracks.animals) > 1:
        return tracks
    spelt = [re.findall(r"[^\W\d_]+|\d+", part) for part in tracks.parts]
    lowered = [[word.casefold() for word in own] for own in spelt]
    noses = [own for own in lowered if _NOSES & {*own} and not _SIDES & {*own}]
    tags = [[word for word in own if word not in _NOSES] for own in noses]
    if len(tags) < 2 or not all(tags):
        return tracks
    bodies: list[dict[tuple[str, ...], int]] = [
        {
            tuple(sorted(word for word in own if word not in tag)): at
            for at, own in enumerate(lowered)
            if {*tag} <= {*own}
        }
        for tag in tags
    ]
    is_even = all(body.keys() == bodies[0].keys() for body in bodies)
    if not is_even or len(bodies) * len(bodies[0]) != len(spelt):
        doubt = f"{tracks.path}: has several noses, but its parts do not divide evenly among them"
        return replace(tracks, notes=[*tracks.notes, f"{doubt}, so all are read as one animal"])
    places = [[body[stem] for stem in bodies[0]] for body in bodies]
    parts = ["_".join(w for w in spelt[at] if w.casefold() not in tags[0]) for at in places[0]]
    names = [
        "_".join(tag if len(tag) > 1 or not tag[0].isdigit() else ["animal", *tag]) for tag in tags
    ]
    heights = [
        part
        for part, at in zip(parts, places[0], strict=True)
        if tracks.parts[at] in tracks.heights
    ]
    return replace(
        tracks,
        animals=tuple(names),
        parts=tuple(parts),
        heights=tuple(heights),
        points=tracks.points[0, places],
        confidence=None if tracks.confidence is None else tracks.confidence[0, places],
    )
