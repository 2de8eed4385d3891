"""A learned pose classifier is a printed program for each behaviour, and the run's design."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from progsmith.languages.poses.programs.bouts import BoutRule
from progsmith.languages.poses.programs.runtime import Model
from progsmith.languages.poses.programs.words import Clause, in_words
from progsmith.languages.sequences.export import exported
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import to_lines

_ABOUT = ("name", "spelling", "actor", "subjects", "positions", "excludes")
_EXPORTED = (
    *(f"languages.sequences.{name}" for name in ("runtime", "terms.measures")),
    *(f"languages.poses.features.{n}" for n in ("signals", "cleaning", "animals", "catalogue")),
    *(f"languages.poses.programs.{n}" for n in ("bouts", "runtime")),
)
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
    def model(self) -> Model:
        """All that the runtime needs, as plain data."""
        behaviours = [
            {name: about[name] for name in _ABOUT}
            | {name: about["schema"][name] for name in ("low", "high", "mean")}
            | {"program": parse(self.programs[about["name"]], self.schemas[about["name"]])}
            | {"bouts": dict(self.rules[about["name"]])}
            for about in self.design["behaviours"]
        ]
        return {**self.design, "behaviours": behaviours}

    def in_words(self) -> dict[str, Clause]:
        return {b["name"]: in_words(b, self.schemas[b["name"]]) for b in self.model["behaviours"]}

    def lines(self, behaviour: str) -> list[str]:
        """Return a program, indented for reading."""
        schema = self.schemas[behaviour]
        return to_lines(parse(self.programs[behaviour], schema), schema.names)

    def source(self) -> str:
        lines = (line for name in self.programs for line in (f"For {name!a}", *self.lines(name)))
        return exported("behaviour", lines, _EXPORTED, self.model, _PREDICT)


def schemas_of(design: Mapping[str, Any]) -> dict[str, SeriesSchema]:
    return {about["name"]: SeriesSchema(**about["schema"]) for about in design["behaviours"]}
