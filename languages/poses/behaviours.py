"""Which behaviours the labels hold, whose they are, and which of them exclude each other."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.data.recordings.frame_labels import MAX_BEHAVIOURS
from progsmith.data.recordings.settings import LabelSettings
from progsmith.data.recordings.truth import Truth
from progsmith.data.tables.names import folded, listed, quoted, require
from progsmith.languages.poses.runtime import FIRST, NAMED

_SLIP = 0.01
"""Behaviours may share this much of the rarer's frames, as where one bout ends a frame late."""


def behaviours_in(truths: Sequence[Truth], settings: LabelSettings) -> tuple[dict[str, Any], Any]:
    """Return the spelling of each behaviour to learn, and the label for none of them."""
    labels = [truth.recording.labels for truth in truths if truth.recording.labels]
    written = Counter(bout.behaviour for own in labels for bout in own.bouts)
    commonest = {folded(name): name for name, _ in reversed(written.most_common())}
    found = [commonest[name] for name in sorted({n for t in truths for _, n in t.marked})]
    source = labels[0].path if len(labels) == 1 else labels[0].path.parent
    if not found:
        raise InputError(f"{source}: no behaviour is ever on")
    asked = [require(name, found, "behaviour", source) for name in listed(settings.behaviours)]
    names = list(dict.fromkeys(asked or found))
    if len(names) > MAX_BEHAVIOURS:
        raise InputError(
            f"{source}: {len(names):,} behaviours ({quoted(names, 3)}); the limit is "
            f"{MAX_BEHAVIOURS}. Choose some with --set labels.behaviours=A,B."
        )
    spelt = {name: value for own in labels for name, value in own.spellings.items()}
    exclusive = all(own.exclusive for own in labels)
    if not exclusive and len(found) > 1:
        spelt = {}
    otherwise = spelt.get("", None if exclusive and len(names) == len(found) > 1 else "none")
    if otherwise is None and len(names) == 2:  # One program tells two labels apart.
        names.sort(key=lambda n: sum(int(t.of(at, n).sum()) for t in truths for at in _all(t)))
        otherwise = spelt[names.pop()]
    return {name: spelt.get(name, name) for name in names}, otherwise


def _all(truth: Truth) -> range:
    return range(len(truth.recording.tracks.animals))


def described(
    truths: Sequence[Truth], spellings: dict[str, Any], version: int
) -> list[dict[str, Any]]:
    """Return what a `Target` is about. Labels with no actor are the first track's, for now."""
    names = list(spellings)
    shared = np.zeros((len(names), len(names)))
    for truth in truths:
        for at in _all(truth):
            on = np.array([truth.of(at, name) for name in names], np.float32)
            shared += on @ on.T
    apart = shared <= _SLIP * np.minimum.outer(shared.diagonal(), shared.diagonal())
    named = [version < 2 or _has_actor(truths, name) for name in names]
    return [
        {
            "name": name,
            "spelling": spellings[name],
            "actor": NAMED if named[at] else FIRST,
            **(_subjects(truths, name) if named[at] else {"subjects": [], "positions": [0]}),
            "excludes": [
                other
                for n, other in enumerate(names)
                if n != at and apart[at, n] and named[n] == named[at]
            ],
        }
        for at, name in enumerate(names)
    ]


def _has_actor(truths: Sequence[Truth], behaviour: str) -> bool:
    """Among several animals, some of its bouts must name their track."""
    return any(
        (at > 0 or folded(behaviour) not in truth.actorless) and len(_all(truth)) > 1
        for truth in truths
        for at, name in truth.marked
        if name == folded(behaviour)
    )


def _subjects(truths: Sequence[Truth], behaviour: str) -> dict[str, Any]:
    """An animal that is never given a behaviour was not scored for it."""
    found = {
        (truth.recording.tracks.animals[at].casefold(), at)
        for truth in truths
        for at in _all(truth)
        if (at, folded(behaviour)) in truth.marked
    }
    return {
        "subjects": sorted({name for name, _ in found}),
        "positions": sorted({at for _, at in found}),
    }
