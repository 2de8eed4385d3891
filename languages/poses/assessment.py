"""Run each fold's programs on the frames that it held out, to fit bout rules and to score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses import runtime
from progsmith.languages.poses.bout_fitting import HeldOut, fit_bout_rules
from progsmith.languages.poses.bouts import PLAIN_RULE, BoutRule
from progsmith.languages.poses.classifier import PoseClassifier
from progsmith.languages.poses.ethogram import Ethogram, labels_of
from progsmith.languages.poses.evidence import agreement
from progsmith.languages.poses.recipe import arranged
from progsmith.languages.poses.runtime import Lane
from progsmith.languages.poses.study import Study, Target
from progsmith.languages.sequences.parser import parse

Undecided = tuple[Truth, list[list[Lane]]]
"""A recording's labels, and each of its subjects' lanes, with probabilities alone."""


@dataclass(frozen=True)
class Assessor:
    study: Study
    targets: Sequence[Target]
    design: Mapping[str, Any]
    given: Mapping[str, float]
    """The parts of a bout rule that the user has set."""

    def assess(self, folds: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """Take each behaviour's program in each fold. Return its `rules` and their `evidence`."""
        programs = {name: own[0] for name, own in folds.items()}
        plain = PoseClassifier(self.design, programs, dict.fromkeys(folds, PLAIN_RULE))
        parsed = {n: [parse(text, plain.schemas[n]) for text in own] for n, own in folds.items()}
        held = [
            (truth, self._chances(at, plain.model, parsed))
            for at, truth in enumerate(self.study.truths)
            if any(own.valid[at].any() for target in self.targets for own in target.splits)
        ]
        rules = fitted_rules(self.design, held, self.given)
        model = PoseClassifier(self.design, programs, rules).model
        evidence = agreement([(decided(model, *own), own[0]) for own in held]) if held else None
        return {"folds": dict(folds), "rules": rules, "evidence": evidence}

    def _chances(
        self, at: int, model: dict[str, Any], programs: Mapping[str, Sequence[dict[str, Any]]]
    ) -> list[list[Lane]]:
        recording = self.study.truths[at].recording
        points, confidence = arranged(model["recipe"], recording.tracks)
        splits = {target.name: target.scored_splits for target in self.targets}

        def lane(subject: runtime.Subject, behaviour: dict[str, Any]) -> Lane:
            name, signals = behaviour["name"], subject.signals
            # A fold that had no bout to learn from would never predict one.
            chances = np.where(runtime.answered_frames(behaviour, signals), 0.0, np.nan)
            for split, program in zip(splits[name], programs[name], strict=True):
                if (valid := split.valid[at]).any():
                    own = subject.chance(behaviour, program)
                    chances = np.where(valid, own, chances) if split.train[at].any() else own
            return subject.lane(behaviour, chances)

        animals = recording.tracks.animals
        subjects = runtime.subjects_in(model, points, confidence, recording.fps, animals)
        return [[lane(subject, own) for own in subject.behaviours] for subject in subjects]


def fitted_rules(
    design: Mapping[str, Any], held: Sequence[Undecided], given: Mapping[str, float]
) -> dict[str, BoutRule]:
    subjects = [
        {
            lane.behaviour: HeldOut(
                lane.probability, labels_of(lane, truth), truth.scored, truth.recording.fps
            )
            for lane in own
        }
        for truth, lanes in held
        for own in lanes
    ]
    rivals = {own["name"]: own["excludes"] for own in design["behaviours"]}
    return fit_bout_rules(subjects, rivals, given)


def decided(model: dict[str, Any], truth: Truth, subjects: Sequence[Sequence[Lane]]) -> Ethogram:
    lanes: list[Lane] = []
    for own in subjects:
        lanes += runtime.with_bouts(model, own, lanes, truth.recording.fps)
    return Ethogram(truth.recording, lanes)
