"""Run each fold's programs on the frames that it held out, to fit bout rules and to score them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from progsmith.data.recordings.truth import Truth
from progsmith.languages.poses.evidence.agreement import agreement
from progsmith.languages.poses.evidence.bout_fitting import HeldOut, fit_bout_rules
from progsmith.languages.poses.features.recipe import signals_in
from progsmith.languages.poses.learning.problem import best_f1
from progsmith.languages.poses.learning.study import Target, is_measured
from progsmith.languages.poses.output.ethogram import Ethogram, labels_of
from progsmith.languages.poses.programs import runtime
from progsmith.languages.poses.programs.bouts import PLAIN_RULE, BoutRule
from progsmith.languages.poses.programs.classifier import PoseClassifier
from progsmith.languages.poses.programs.runtime import Behaviour, Lane, Model, Subject
from progsmith.languages.sequences.parser import parse

Undecided = Mapping[Truth, Sequence[Sequence[Lane]]]
"""For each recording's labels, each of its subjects' lanes, with probabilities alone."""
_RARE, _USEFUL = 0.02, 0.25
"""A behaviour in under this share of the frames needs this F1 at its best threshold."""


def assess(
    design: Model,
    truths: Sequence[Truth],
    targets: Sequence[Target],
    given: BoutRule,
    folds: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    """Take each behaviour's program in each fold. Return its bout `rules` and their `evidence`.

    `too_rare` names those that are given no program. `given` is the parts of a bout rule that
    the user has set.
    """
    programs = {name: texts[0] for name, texts in folds.items()}
    plain = PoseClassifier(design, programs, dict.fromkeys(folds, PLAIN_RULE))
    splits = {target.name: target.scored_splits for target in targets}
    parsed = {name: [parse(text, plain.schemas[name]) for text in folds[name]] for name in folds}

    def lane(at: int, subject: Subject, behaviour: Behaviour) -> Lane:
        # A fold that had no bout to learn from would never predict one.
        name, chances = behaviour["name"], np.zeros(1)
        for split, program in zip(splits[name], parsed[name], strict=True):
            if (valid := split.valid[at]).any():
                found = subject.chances(behaviour, program)
                chances = np.where(valid, found, chances) if split.train[at].any() else found
        return subject.lane(behaviour, chances)

    held = {}
    for at, truth in enumerate(truths):
        if any(split.valid[at].any() for target in targets for split in target.splits):
            signals = signals_in(design["recipe"], truth.recording)
            subjects = runtime.subjects_in(plain.model, signals, truth.recording.tracks.animals)
            held[truth] = [[lane(at, s, behaviour) for behaviour in s.behaviours] for s in subjects]
    rare = [target.name for target in targets if _is_too_rare(target, held)]
    for silent, _ in (pair for name in rare for pair in _lanes_of(name, held)):
        silent.probability[:] *= 0  # It is never predicted, so it takes no rival's frames.
    rules = fitted_rules(design, held, given)
    model = PoseClassifier(design, programs, rules).model
    evidence = agreement(decided(model, held)) if held else None
    return {"folds": dict(folds), "rules": rules, "evidence": evidence, "too_rare": rare}


def _lanes_of(name: str, held: Undecided) -> list[tuple[Lane, Truth]]:
    pairs = ((lane, truth) for truth in held for lanes in held[truth] for lane in lanes)
    return [pair for pair in pairs if pair[0].behaviour == name]


def _is_too_rare(target: Target, held: Undecided) -> bool:
    training = target.counts["training"]
    if training["positive"] >= _RARE * training["frames"]:
        return False
    if not is_measured(target.counts):
        return target.bouts < 2
    pairs = _lanes_of(target.name, held)
    chances = np.concatenate([np.nan_to_num(lane.probability[t.scored]) for lane, t in pairs])
    labels = np.concatenate([labels_of(lane, truth)[truth.scored] for lane, truth in pairs])
    return best_f1(chances, labels, np.ones(len(labels))) < _USEFUL


def fitted_rules(design: Model, held: Undecided, given: BoutRule) -> dict[str, BoutRule]:
    def held_out(lane: Lane, truth: Truth) -> HeldOut:
        return HeldOut(lane.probability, labels_of(lane, truth), truth.scored, truth.recording.fps)

    subjects = [
        {lane.behaviour: held_out(lane, truth) for lane in lanes}
        for truth in held
        for lanes in held[truth]
    ]
    rivals = {behaviour["name"]: behaviour["excludes"] for behaviour in design["behaviours"]}
    return fit_bout_rules(subjects, rivals, given)


def decided(model: Model, held: Undecided) -> list[tuple[Ethogram, Truth]]:
    return [
        (Ethogram(truth.recording, runtime.with_bouts(model, lanes, truth.recording.fps)), truth)
        for truth, lanes in held.items()
    ]
