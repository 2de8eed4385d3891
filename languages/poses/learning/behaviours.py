"""Which behaviours the labels hold, whose they are, and which of them exclude each other."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.errors import InputError
from progsmith.data.recordings.labels.frames import MAX_BEHAVIOURS
from progsmith.data.recordings.truth import Truth
from progsmith.data.tables.names import folded, listed, quoted, require
from progsmith.languages.poses.programs.runtime import FIRST, NAMED, Behaviour

_SLIP = 0.01
"""Behaviours may share this much of the rarer's frames, as where one bout ends a frame late."""


def behaviours_in(truths: Sequence[Truth], asked: str) -> tuple[list[Behaviour], Any]:
    """Return those to learn, and the label for none of them, or None if every frame has one."""
    labels = [sheet for truth in truths for sheet in truth.recording.labels]
    written = Counter(bout.behaviour for sheet in labels for bout in sheet.bouts)
    commonest = {folded(name): name for name, _ in reversed(written.most_common())}
    found = [commonest[name] for name in sorted({n for t in truths for _, n in t.marked})]
    source = labels[0].path if len(labels) == 1 else labels[0].path.parent
    if not found:
        raise InputError(f"{source}: no behaviour is ever on")
    names = [*dict.fromkeys(require(n, found, "behaviour", source) for n in listed(asked) or found)]
    if len(names) > MAX_BEHAVIOURS:
        raise InputError(
            f"{source}: {len(names):,} behaviours ({quoted(names, 3)}); the limit is "
            f"{MAX_BEHAVIOURS}. Choose some with --set labels.behaviours=A,B."
        )
    shared = _shared_frames(truths, names)
    totals = dict(zip(names, shared.diagonal(), strict=True))
    apart = shared <= _SLIP * np.minimum.outer(shared.diagonal(), shared.diagonal())
    rivals = {name: list(compress(names, row)) for name, row in zip(names, apart, strict=True)}
    spelt = {name: value for sheet in labels for name, value in sheet.spellings.items()}
    exclusive = all(sheet.exclusive for sheet in labels)
    if not exclusive and len(found) > 1:
        spelt = {}
    otherwise = spelt.get("", None if exclusive and len(names) == len(found) > 1 else "none")
    if otherwise is None and len(names) == 2:  # One program tells two labels apart.
        names.sort(key=totals.__getitem__)
        otherwise = spelt[names.pop()]
    whose = {name: _whose(truths, folded(name)) for name in names}
    actors = {name: whose[name]["actor"] for name in names}
    return [
        {"name": name, "spelling": spelt.get(name, name), **whose[name]}
        | {"excludes": [n for n in rivals[name] if n != name and actors.get(n) == actors[name]]}
        for name in names
    ], otherwise


def _shared_frames(truths: Sequence[Truth], names: Sequence[str]) -> Floats:
    """Count the frames in which one animal has both of each two behaviours."""
    shared = np.zeros((len(names), len(names)))
    for truth in truths:
        for at in range(len(truth.recording.tracks.animals)):
            on = np.array([truth.of(at, name) for name in names], np.float32)
            shared += on @ on.T
    return shared


def _whose(truths: Sequence[Truth], behaviour: str) -> dict[str, Any]:
    """An animal that is never given a behaviour was not scored for it.

    Unless some bout names its track among several, it is the first track's for now.
    """
    names, positions, is_named = set(), set(), False
    for truth in truths:
        animals = truth.recording.tracks.animals
        for at in (at for at, name in truth.marked if name == behaviour):
            names.add(animals[at].casefold())
            positions.add(at)
            is_named |= len(animals) > 1 and (at > 0 or behaviour not in truth.actorless)
    if not is_named:
        return {"actor": FIRST, "subjects": [], "positions": [0]}
    return {"actor": NAMED, "subjects": sorted(names), "positions": sorted(positions)}
