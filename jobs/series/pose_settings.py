"""All the settings of a pose run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from progsmith.common.errors import InputError
from progsmith.common.settings import configure, gather, setting
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.poses.examples import FrameSettings
from progsmith.languages.sequences.rules import RuleSettings, sequence_grammar
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import Window, parse_windows
from progsmith.search.derivation.settings import (
    GraphSettings,
    ProgramSettings,
    SearchSettings,
    SelectSettings,
)

_ZONES = "zones."


@dataclass(frozen=True)
class PoseRuleSettings:
    windows: str = setting(
        "mean_over_200ms mean_over_500ms mean_over_1000ms mean_over_2000ms min_over_1000ms "
        "max_over_1000ms",
        "The windows, each centred on its frame.",
    )
    operators: str = setting("add if min max", "Rules on the values within one window.")
    sequence_operators: str = setting("add min", "Rules on the values of windows.")
    all_features_cost: float = setting(0.0, "Cost of an affine map of every feature. 0 omits it.")
    stand_in_units: int = setting(8, "Hidden units of a stand-in network.", low=1, high=1024)

    def grammar(self, schema: SeriesSchema) -> DifferentiableGrammar:
        rules = RuleSettings(**vars(self), fold=False)
        return sequence_grammar(rules, schema, self.parsed_windows())

    def parsed_windows(self) -> list[Window]:
        windows = parse_windows(self.windows)
        if not windows or not all(window.milliseconds for window in windows):
            raise InputError(
                "Setting 'rules.windows' must list windows such as mean_over_500ms, with mean, "
                f"min or max, not '{self.windows}'."
            )
        return windows


@dataclass(frozen=True)
class PoseSettings(SearchSettings, RecordingSettings):
    program: ProgramSettings = field(default_factory=lambda: ProgramSettings(refinements=8))
    graph: GraphSettings = field(default_factory=lambda: GraphSettings(attempts=2))
    select: SelectSettings = field(default_factory=lambda: SelectSettings(max_splits=10))
    rules: PoseRuleSettings = field(default_factory=PoseRuleSettings)
    data: FrameSettings = field(default_factory=FrameSettings)


def pose_settings(changes: Mapping[str, Any]) -> PoseSettings:
    """Apply changes to the defaults. Any name may follow `zones.`."""
    changes = gather(None, changes, {})
    zones = {name: str(changes.pop(name)) for name in list(changes) if name.startswith(_ZONES)}
    named = {name.removeprefix(_ZONES): shape for name, shape in zones.items()}
    return replace(configure(PoseSettings(), changes), zones=named)


def stored_pose_settings(spec: Mapping[str, Any]) -> PoseSettings:
    """A run from before `poses.plain_only` passed over those files, and must go on doing so."""
    return pose_settings({"poses.plain_only": True} | spec["settings"])
