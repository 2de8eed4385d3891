"""A learned pose classifier is a printed program for each behaviour, and the run's design."""

import pprint
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import resources
from typing import Any

from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.settings import BoutSettings
from progsmith.languages.poses import runtime
from progsmith.languages.poses.recipe import arranged
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.text import parse, to_lines

EXPORT_FORMAT = 1

_SOURCES = (("sequences", "runtime.py"), ("poses", "features.py"), ("poses", "runtime.py"))
_OWN_IMPORT = re.compile(r"^from progsmith\S* import (\([^)]*\)|.*)\n", re.MULTILINE)
_EXPORT = '''\
# A behaviour classifier learned by progsmith. It needs only NumPy: call predict(keypoints).
#
{programs}

{sources}

FORMAT_VERSION = {version}
MODEL = {model}


def predict(keypoints, fps=None, parts=None, animals=None):
    """Return the `labels` of the frames, and each behaviour's `probabilities`.

    `keypoints` is frames x animals x parts x (x, y, and perhaps likelihood), in pixels, with NaN
    for what is missing. One animal needs no axis of its own, and a sensor is frames x columns.
    `parts` and `animals` name those axes. By default the parts are MODEL["recipe"]["parts"], the
    animals are in the order that they had in training, and the rate is MODEL["fps"].
    """
    return label_keypoints(MODEL, keypoints, fps, parts, animals)
'''


@dataclass(frozen=True)
class PoseClassifier:
    design: Mapping[str, Any]
    """The feature `recipe`, the `fps`, the `behaviours`, and how their labels combine."""
    programs: Mapping[str, str]
    bouts: BoutSettings

    @cached_property
    def schemas(self) -> dict[str, SeriesSchema]:
        return {own["name"]: SeriesSchema(**own["schema"]) for own in self.design["behaviours"]}

    @cached_property
    def model(self) -> dict[str, Any]:
        """All that the runtime needs, as plain data."""
        behaviours = [
            {name: own[name] for name in ("name", "spelling", "subjects", "positions")}
            | {name: own["schema"][name] for name in ("low", "high", "mean")}
            | {"program": parse(self.programs[own["name"]], self.schemas[own["name"]])}
            for own in self.design["behaviours"]
        ]
        return {**self.design, "bouts": vars(self.bouts), "behaviours": behaviours}

    def lanes(self, recording: Recording) -> list[runtime.Lane]:
        points, confidence = arranged(self.design["recipe"], recording.tracks)
        animals = recording.tracks.animals
        return runtime.label(self.model, points, confidence, recording.fps, animals)

    def lines(self, behaviour: str) -> list[str]:
        """Return a program, indented for reading."""
        schema = self.schemas[behaviour]
        return to_lines(parse(self.programs[behaviour], schema), schema.names)

    def source(self) -> str:
        """Return a Python file that predicts the same: the runtime, with the model as data."""
        files = (resources.files(f"progsmith.languages.{name}") / file for name, file in _SOURCES)
        lines = (line for name in self.programs for line in (f"For {name!a}", *self.lines(name)))
        return _EXPORT.format(
            programs="\n".join(f"# {line}" for line in lines),
            sources="\n\n".join(_OWN_IMPORT.sub("", file.read_text("utf-8")) for file in files),
            version=EXPORT_FORMAT,
            model=pprint.pformat(self.model, width=92, compact=True, sort_dicts=False),
        )
