"""Use a run that has learned behaviours from poses."""

import copy
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from progsmith.common.errors import InputError, warn
from progsmith.common.files import require_data, write_csv, write_text, writing_to
from progsmith.common.settings import flatten, gather
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth
from progsmith.data.tables.names import quoted
from progsmith.jobs.derivation.run import DerivationRun
from progsmith.jobs.run import PathLike
from progsmith.jobs.series.poses import summary as pose_summary
from progsmith.jobs.series.poses.problems import grammar_of
from progsmith.jobs.series.poses.reading import checked_truths, read_with_coverage
from progsmith.jobs.series.poses.record import PoseRecord
from progsmith.jobs.series.poses.settings import pose_settings, stored_pose_settings
from progsmith.languages.poses import frame_table
from progsmith.languages.poses.bouts import PLAIN_RULE
from progsmith.languages.poses.classifier import PoseClassifier, schemas_of, stored_design
from progsmith.languages.poses.ethogram import BOUT_COLUMNS, Ethogram
from progsmith.languages.poses.evidence import agreement
from progsmith.languages.poses.features import catalogue
from progsmith.languages.poses.frame_labels import unanswered
from progsmith.languages.poses.frame_lines import frame_lines, listed_frames
from progsmith.languages.poses.recipe import adjustable
from progsmith.languages.poses.runtime import NAMED
from progsmith.languages.poses.study import caution, is_measured
from progsmith.languages.poses.totals import Totals, totals_of
from progsmith.languages.poses.tracking_faults import fault_notes
from progsmith.languages.poses.words import Clause
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.text import to_outline
from progsmith.search.derivation.state import Candidate, DerivationState, States
from progsmith.store.runs import StoredRun

_ADJUSTABLE = (
    *("poses.fps", "poses.pixels_per_cm", "poses.min_confidence", "poses.max_"),
    *("poses.reader", "poses.join_tracks", "bouts.", "totals.", "zones."),
    *("labels.subjects", "labels.annotated", "labels.rate", "labels.column", "labels.rater"),
)
_LARGE_FILE = 100_000_000


class PoseRun(DerivationRun):
    def __init__(self, stored: StoredRun, device: str) -> None:
        super().__init__(stored, device)
        self._design = stored_design(stored.spec["design"])
        # New recordings have their own rate. The run's is only the last resort.
        self._settings = pose_settings(
            flatten(stored_pose_settings(stored.spec)) | {"poses.fps": 0}
        )

    def using(self, settings: Mapping[str, Any]) -> Self:
        changes, changed = gather(None, settings, {}), copy.copy(self)
        changed._settings = pose_settings(flatten(self._settings) | changes)
        now, learned = flatten(changed._settings), flatten(self._settings)
        for name in changes:
            fixed = not name.startswith(_ADJUSTABLE) and now.get(name) != learned.get(name)
            if fixed or name not in learned:
                raise InputError(f"Setting '{name}' was fixed when run '{self.name}' began.")
        if bool(now["poses.pixels_per_cm"]) != bool(learned["poses.pixels_per_cm"]):
            unit = "centimetres" if learned["poses.pixels_per_cm"] else "pixels"
            raise InputError(f"Run '{self.name}' was learned in {unit}, and must stay in them.")
        return changed

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        classifier = self._classifier()
        return [
            row
            for ethogram in self._ethograms(classifier, data)
            for lines in frame_lines(classifier, ethogram)
            for row in json.loads(b"[%b]" % bytes(lines)[:-1].replace(b"\n", b","))
        ]

    def bouts(self, data: PathLike) -> list[dict[str, Any]]:
        """Return each predicted bout."""
        return [row for own in self._ethograms(self._classifier(), data) for row in own.bouts()]

    def totals(self, data: PathLike) -> list[dict[str, Any]]:
        """Return the total time, bout count and latency of each behaviour in each recording."""
        return self._totals(self._ethograms(self._classifier(), data)).by_recording

    def group_totals(self, data: PathLike) -> list[dict[str, Any]]:
        """Return their means and standard errors in each group of the table `totals.groups`."""
        if not self._settings.totals.groups:
            raise InputError("Name a table of the recordings and their groups in 'totals.groups'.")
        return self._totals(self._ethograms(self._classifier(), data)).by_group

    def write_predictions(self, data: PathLike, out: PathLike) -> dict[str, Any]:
        classifier, path = self._classifier(), Path(out)
        ethograms = list(self._ethograms(classifier, data))
        totals, groups = self._totals(ethograms)
        _write_frames(path, classifier, ethograms)
        names = "bouts", "totals", *["groups"] * bool(groups)
        tables = {name: path.with_name(f"{path.stem}.{name}.csv") for name in names}
        write_csv(tables["bouts"], BOUT_COLUMNS, (b for own in ethograms for b in own.bouts()))
        for name, rows in zip(names[1:], (totals, groups), strict=False):
            write_csv(tables[name], list(rows[0]), rows)
        unknown = [unanswered(classifier.model, e.lanes)[listed_frames(e)] for e in ethograms]
        return {
            "wrote": str(path),
            **{f"{name}_file": str(table) for name, table in tables.items()},
            "examples": sum(map(len, unknown)),
            "unanswered": int(sum(map(np.sum, unknown))),
            "totals": totals,
            **({"groups": groups} if groups else {}),
        }

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        return {"run": self.name, **agreement(self.against_labels(data))}

    def against_labels(self, data: PathLike) -> list[tuple[Ethogram, Truth]]:
        """Return each labelled recording's predictions, with its labels."""
        classifier, notes = self._classifier(), list[str]()
        recordings = self._read(data, notes, need_labels=True)
        truths = checked_truths(Path(data), recordings, self._settings, notes)
        warn(notes)
        return [(classifier.ethogram(truth.recording), truth) for truth in truths]

    def in_words(self) -> dict[str, Clause]:
        """Return each behaviour's program in plain words."""
        return self._classifier().in_words()

    def features(self) -> list[dict[str, Any]]:
        """Return each program's features, with how many of the folds chose each too."""
        classifier = self._classifier()
        return pose_summary.steady_features(classifier, self._record().assessment.get("folds", {}))

    def held_out(self) -> dict[str, Any]:
        """Return what `evaluate` would, for the frames that were held out while it learned."""
        self._states()
        if not (evidence := self._record().assessment.get("evidence")):
            raise InputError(f"Run '{self.name}' keeps no held-out predictions. Use evaluate.")
        return {"run": self.name, **evidence}

    def export(self, out: PathLike) -> Path:
        return write_text(Path(out), self._classifier().source())

    def _record(self) -> PoseRecord:
        return self._kept_record

    @cached_property
    def _kept_record(self) -> PoseRecord:
        """One record, so that its assessment is that of the states which it last restored."""
        behaviours, schemas = self._design["behaviours"], schemas_of(self._design)
        grammars = {
            b["name"]: grammar_of(b, schemas[b["name"]], self._settings) for b in behaviours
        }
        unmeasured = [own["name"] for own in behaviours if not is_measured(own["counts"])]
        return PoseRecord(self._stored, grammars, unmeasured)

    def _metric(self) -> str:
        several = len(self._design["behaviours"]) > 1
        return "F1 over frames, mean of the behaviours" if several else "F1 over frames"

    def _tables(self, states: States) -> dict[str, list[dict[str, Any]]]:
        behaviours, evidence = self._design["behaviours"], self._record().assessment.get("evidence")
        cautions = (caution(own["name"], own["counts"]) for own in behaviours)
        warnings = [*filter(None, cautions), *pose_summary.actor_notes(self._design)]
        return {
            "behaviours": [
                pose_summary.score_row(b, states[b["name"]], evidence) for b in behaviours
            ],
            **super()._tables(states),
            "warnings": [{"warning": text} for text in warnings],
        }

    def _outline(self, target: str, state: DerivationState, row: Candidate) -> str:
        schema = schemas_of(self._design)[target]
        return to_outline(parse(row.program, schema), schema.names)

    def _listing(self, states: States) -> list[str]:
        classifier, folds = self._classifier(states), self._record().assessment.get("folds", {})
        return pose_summary.listing(classifier, pose_summary.steady_features(classifier, folds))

    def _classifier(self, states: States | None = None) -> PoseClassifier:
        states = states or self._states()
        programs = {name: self._row(name, state).program for name, state in states.items()}
        recipe = self._design["recipe"] | adjustable(self._settings)
        if _layout(recipe) != _layout(self._design["recipe"]):
            raise InputError("A zone can move, but cannot change between a point and an area.")
        fitted, given = self._record().assessment.get("rules", {}), self._settings.bouts.given
        rules = {name: {**fitted.get(name, PLAIN_RULE), **given} for name in programs}
        return PoseClassifier(self._design | {"recipe": recipe}, programs, rules)

    def _row(self, behaviour: str, state: DerivationState) -> Candidate:
        """With `rules`, each behaviour takes its largest program that is no larger."""
        if state.chosen is None:
            raise InputError(f"Every program for '{behaviour}' diverged. Try a lower program.rate.")
        if self._rules is None:
            return state.chosen
        if not (rows := [row for row in state.table if row.rules <= self._rules]):
            sizes = [row.rules for row in state.table]
            raise InputError(f"'{behaviour}' has no program so small. Its sizes are {sizes}.")
        return rows[-1]

    def _totals(self, ethograms: Iterable[Ethogram]) -> Totals:
        return totals_of(ethograms, self._settings.totals)

    def _ethograms(self, classifier: PoseClassifier, data: PathLike) -> Iterator[Ethogram]:
        notes: list[str] = []
        recordings = self._read(data, notes, need_labels=False)
        warn(notes)
        return map(classifier.ethogram, recordings)

    def _read(self, data: PathLike, notes: list[str], *, need_labels: bool) -> list[Recording]:
        folder = require_data(Path(data))
        recordings = read_with_coverage(folder, self._settings, notes, need_labels=need_labels)
        fps, recipe = self._design["fps"], self._design["recipe"] | adjustable(self._settings)
        if untimed := [own.name for own in recordings if own.rate is None]:
            notes.append(
                f"No frame rate is stated for {quoted(untimed, 3)}, so the run's {fps:g} frames/s "
                "is used. --fps gives another."
            )
        recordings = [own if own.rate else replace(own, rate=fps) for own in recordings]
        for own in recordings:
            notes += [*self._unknown_track_notes(own), *fault_notes(own, recipe)]
            if recipe["social"] and len(own.tracks.animals) == 1:
                notes.append(f"{own.tracks.path}: has one animal, but the run learned from several")
        return recordings

    def _unknown_track_notes(self, recording: Recording) -> list[str]:
        animals, behaviours = recording.tracks.animals, self._design["behaviours"]
        known = {name for own in behaviours if own["actor"] == NAMED for name in own["subjects"]}
        if len(animals) == 1 or not known or known & {name.casefold() for name in animals}:
            return []
        return [
            f"{recording.tracks.path}: no track is named {quoted(sorted(known), 3)}, as in "
            f"training, so {quoted(animals)} are matched by their order"
        ]


def _write_frames(path: Path, classifier: PoseClassifier, ethograms: Sequence[Ethogram]) -> None:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix.lower() in frame_table.SUFFIXES:
            return frame_table.write_frame_table(path, classifier.model, ethograms)
        with path.open("wb") as file:
            for ethogram in ethograms:
                file.writelines(frame_lines(classifier, ethogram))
            if file.tell() > _LARGE_FILE:
                warn([f"{path}: each line repeats a program. A .parquet file is far smaller."])
    return None


def _layout(recipe: dict[str, Any]) -> list[list[str]]:
    return [list(group) for group in catalogue(recipe).values()]
