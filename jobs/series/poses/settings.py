"""All the settings of a pose run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from progsmith.common.errors import InputError, require_known
from progsmith.common.settings import configure, gather, setting
from progsmith.data.recordings.settings import RecordingSettings
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.poses.examples import FrameSettings
from progsmith.languages.poses.runtime import EITHER, FIRST
from progsmith.languages.poses.term_examples import PoseTermSettings
from progsmith.languages.sequences.rules import RuleSettings, sequence_grammar
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.windows import Window, parse_windows
from progsmith.search.derivation.settings import (
    GraphSettings,
    ProgramSettings,
    SearchSettings,
    SelectSettings,
)

_ZONES = "zones."

GROUP_WINDOWS = (
    "mean_over_200ms mean_over_500ms mean_over_1000ms mean_over_2000ms min_over_1000ms "
    "max_over_1000ms"
)
_GROUP_RULES = {"rules.operators", "rules.all_features_cost"}
_WITHOUT_TERMS = {
    "terms.most": 0,
    "rules.windows": GROUP_WINDOWS,
    "rules.sequence_operators": "add min",
    "program.refinements": 8,
    "graph.attempts": 2,
    "graph.depth": 0,
    "graph.sharing": True,
    "graph.max_looks": 4,
    "graph.first_keep": 4,
    "graph.rate": 0.05,
    "select.max_splits": 10,
}
_RELEASED = {"terms.most": 0, "poses.reader": 1}
"""What a stored run means by the settings that it lacks."""


@dataclass(frozen=True)
class PoseRuleSettings:
    windows: str = setting(
        "share_over_300ms share_over_1000ms share_over_2000ms share_over_6000ms share_over_16000ms "
        "mean_over_500ms mean_over_2000ms deviation_over_1000ms deviation_over_4000ms",
        "The windows, each centred on its frame.",
    )
    operators: str = setting("add if min max", "Rules on groups, within one window.")
    sequence_operators: str = setting("add min max", "Rules on the values of terms or windows.")
    all_features_cost: float = setting(0.0, "Cost of an affine map of every feature. 0 omits it.")
    stand_in_units: int = setting(8, "Hidden units of a stand-in network.", low=1, high=1024)

    def grammar(
        self, schema: SeriesSchema, terms: TermSettings | None = None
    ) -> DifferentiableGrammar:
        """A term has its own window, so with terms no rule is one."""
        rules = RuleSettings(**vars(self), fold=False)
        return sequence_grammar(rules, schema, () if terms else self.parsed_windows(), terms)

    def parsed_windows(self) -> list[Window]:
        windows = parse_windows(self.windows)
        if not windows or not all(window.milliseconds for window in windows):
            raise InputError(
                "Setting 'rules.windows' must list windows such as mean_over_500ms, with share, "
                f"mean, deviation, min or max, not '{self.windows}'."
            )
        return windows


def _small_graphs() -> GraphSettings:
    return GraphSettings(attempts=1, sharing=False, depth=2, max_looks=1, rate=0.3, first_keep=3)


@dataclass(frozen=True)
class PoseSettings(SearchSettings, RecordingSettings):
    program: ProgramSettings = field(default_factory=lambda: ProgramSettings(refinements=1))
    graph: GraphSettings = field(default_factory=_small_graphs)
    select: SelectSettings = field(default_factory=lambda: SelectSettings(max_splits=3))
    rules: PoseRuleSettings = field(default_factory=PoseRuleSettings)
    terms: PoseTermSettings = field(default_factory=PoseTermSettings)
    data: FrameSettings = field(default_factory=FrameSettings)


def pose_settings(changes: Mapping[str, Any]) -> PoseSettings:
    """Apply changes to the defaults. Any name may follow `zones.`.

    A setting about groups asks for the search over them, which has other defaults.
    """
    changes = gather(None, changes, {})
    zones = {name: str(changes.pop(name)) for name in list(changes) if name.startswith(_ZONES)}
    settings = configure(PoseSettings(), changes)
    if not settings.terms.most or (_GROUP_RULES & {*changes} and "terms.most" not in changes):
        settings = configure(PoseSettings(), _WITHOUT_TERMS | changes)
    actor = require_known("actor", settings.labels.actor.lower(), ("auto", EITHER, FIRST))
    has_shares = any(window.statistic == "share" for window in settings.rules.parsed_windows())
    if not settings.terms.most and (has_shares or actor == EITHER):
        raise InputError("Shares and labels.actor=either need terms. Set terms.most above 0.")
    named = {name.removeprefix(_ZONES): shape for name, shape in zones.items()}
    return replace(settings, zones=named, labels=replace(settings.labels, actor=actor))


def stored_pose_settings(spec: Mapping[str, Any]) -> PoseSettings:
    return pose_settings(_RELEASED | spec["settings"])
