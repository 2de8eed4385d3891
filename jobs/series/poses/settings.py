"""All the settings of a pose run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from progsmith.common.errors import InputError, require_known
from progsmith.common.settings import configure, gather, setting
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.programs.runtime import AUTO, EITHER, FIRST
from progsmith.languages.sequences.windows import Window, parse_windows
from progsmith.search.derivation.settings import (
    GraphSettings,
    ProgramSettings,
    SearchSettings,
    SelectSettings,
)

_ZONES = "zones."
_SMALL_GRAPHS = GraphSettings(attempts=1, sharing=False, depth=2, rate=0.3)
_SLOW_RATE = 10
"""The default windows are stretched for recordings with fewer frames a second than this."""
_WINDOWS_IN_THE_DATA, _ALWAYS_KEPT = 100, 2000
"""A default window of over so many milliseconds is kept only if the labels span this many."""


@dataclass(frozen=True)
class WindowSettings:
    windows: str = setting(
        "share_over_300ms share_over_1000ms share_over_2000ms share_over_6000ms share_over_16000ms "
        "mean_over_500ms mean_over_2000ms deviation_over_1000ms deviation_over_4000ms "
        "slope_over_2000ms power_over_2000ms correlation_over_4000ms",
        "The windows, each centred on its frame.",
    )


@dataclass(frozen=True)
class FoldSettings:
    holdout: float = setting(0.3, "Share held out at a time, with no --valid.", low=0.01, high=0.7)


@dataclass(frozen=True)
class PoseSettings(SearchSettings, RecordingSettings):
    program: ProgramSettings = field(default_factory=lambda: ProgramSettings(refinements=1))
    graph: GraphSettings = _SMALL_GRAPHS
    select: SelectSettings = field(default_factory=lambda: SelectSettings(max_splits=3))
    rules: WindowSettings = field(default_factory=WindowSettings)
    data: FoldSettings = field(default_factory=FoldSettings)

    @property
    def windows(self) -> list[Window]:
        return parse_windows(self.rules.windows)

    def suited_to(self, truths: Sequence[Truth]) -> "PoseSettings":
        """The default windows would hold few frames of a slow recording, or much of a short one."""
        if self.rules != WindowSettings():
            return self
        stretch = max(math.ceil(_SLOW_RATE / min(t.recording.fps for t in truths) - 0.01), 1)
        labelled = sum(1000 * truth.scored.sum() / truth.recording.fps for truth in truths)
        longest = max(labelled / _WINDOWS_IN_THE_DATA / stretch, _ALWAYS_KEPT)
        kept = (window for window in self.windows if window.size <= longest)
        names = " ".join(window._replace(size=window.size * stretch).name for window in kept)
        return replace(self, rules=WindowSettings(names))


def pose_settings(changes: Mapping[str, Any]) -> PoseSettings:
    """Apply changes to the defaults. Any name may follow `zones.`."""
    changes = gather(None, changes, {})
    zones = [name for name in changes if name.startswith(_ZONES)]
    shapes = {name.removeprefix(_ZONES): str(changes.pop(name)) for name in zones}
    settings = configure(PoseSettings(), changes)
    actor = require_known("actor", settings.labels.actor.lower(), (AUTO, EITHER, FIRST))
    if not settings.windows or not all(window.milliseconds for window in settings.windows):
        raise InputError(
            "Setting 'rules.windows' must list windows such as mean_over_500ms, "
            f"not '{settings.rules.windows}'."
        )
    return replace(settings, zones=shapes, labels=replace(settings.labels, actor=actor))
