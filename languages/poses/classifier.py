"""A learned pose classifier is a printed program for each behaviour, and the run's design."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from progsmith.data.recordings.recording import Recording
from progsmith.languages.poses import runtime
from progsmith.languages.poses.bouts import BoutRule
from progsmith.languages.poses.ethogram import Ethogram
from progsmith.languages.poses.recipe import FIRST_VERSION, arranged
from progsmith.languages.poses.words import Clause, in_words
from progsmith.languages.sequences.export import exported
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import to_lines

_ABOUT = ("name", "spelling", "actor", "subjects", "positions", "excludes")
_MODULES = "signals sensors strays animals pairs features bouts runtime frame_labels"
_RUNTIME = ("languages.sequences.runtime", *(f"languages.poses.{n}" for n in _MODULES.split()))
_PREDICT = '''\
def predict(keypoints, fps=None, parts=None, animals=None):
    """Return the `labels` of the frames, and each behaviour's `probabilities`.

    `keypoints` is frames x animals x parts x (x, y, and perhaps likelihood), in pixels, with NaN
    for what is missing. One animal needs no axis of its own, and a sensor is frames x columns.
    `parts` and `animals` name those axes. By default the parts are MODEL["recipe"]["parts"], the
    animals are in the order that they had in training, and the rate is MODEL["fps"]. A height,
    such as nose_z, is a part with its value for x, and 0 for y.
    """
    return label_keypoints(MODEL, keypoints, fps, parts, animals)
'''


@dataclass(frozen=True)
class PoseClassifier:
    design: Mapping[str, Any]
    """The feature `recipe`, the `fps`, the `behaviours`, and the label for none of them."""
    programs: Mapping[str, str]
    rules: Mapping[str, BoutRule]

    @cached_property
    def schemas(self) -> dict[str, SeriesSchema]:
        return schemas_of(self.design)

    @cached_property
    def model(self) -> dict[str, Any]:
        """All that the runtime needs, as plain data."""
        behaviours = [
            {name: own[name] for name in _ABOUT}
            | {name: own["schema"][name] for name in ("low", "high", "mean")}
            | {"program": parse(self.programs[own["name"]], self.schemas[own["name"]])}
            | {"bouts": dict(self.rules[own["name"]])}
            for own in self.design["behaviours"]
        ]
        return {**self.design, "behaviours": behaviours}

    def ethogram(self, recording: Recording) -> Ethogram:
        points, confidence = arranged(self.design["recipe"], recording.tracks)
        animals = recording.tracks.animals
        return Ethogram(
            recording, runtime.label(self.model, points, confidence, recording.fps, animals)
        )

    def in_words(self) -> dict[str, Clause]:
        return {
            own["name"]: in_words(
                own["name"],
                own["program"],
                self.schemas[own["name"]],
                own["bouts"],
                own["actor"] == runtime.EITHER,
            )
            for own in self.model["behaviours"]
        }

    def lines(self, behaviour: str) -> list[str]:
        """Return a program, indented for reading."""
        schema = self.schemas[behaviour]
        return to_lines(parse(self.programs[behaviour], schema), schema.names)

    def source(self) -> str:
        lines = (line for name in self.programs for line in (f"For {name!a}", *self.lines(name)))
        return exported("behaviour", lines, _RUNTIME, self.model, _PREDICT)


def schemas_of(design: Mapping[str, Any]) -> dict[str, SeriesSchema]:
    return {own["name"]: SeriesSchema(**own["schema"]) for own in design["behaviours"]}


def stored_design(design: Mapping[str, Any]) -> dict[str, Any]:
    """Fill in what an older run leaves unsaid. One column of labels made all of them rivals."""
    names = [own["name"] for own in design["behaviours"] if design.get("exclusive")]
    behaviours = [
        {"actor": runtime.NAMED, "excludes": [name for name in names if name != own["name"]]} | own
        for own in design["behaviours"]
    ]
    return {**design, "recipe": FIRST_VERSION | design["recipe"], "behaviours": behaviours}
