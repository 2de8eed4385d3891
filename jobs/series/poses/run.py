"""Use a run that has learned behaviours from poses."""

import copy
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from progsmith.common.errors import InputError, warn
from progsmith.common.files import require_data, write_csv, write_text
from progsmith.common.settings import flatten, gather
from progsmith.data.recordings.load import read_recordings
from progsmith.data.recordings.recording import Recording
from progsmith.data.recordings.truth import Truth, require_labels, truths_of
from progsmith.data.tables.names import quoted
from progsmith.jobs.derivation.run import DerivationRun
from progsmith.jobs.run import PathLike
from progsmith.jobs.series.poses import summary
from progsmith.jobs.series.poses.record import PoseRecord
from progsmith.jobs.series.poses.settings import pose_settings
from progsmith.languages.poses.evidence.agreement import agreement
from progsmith.languages.poses.features.catalogue import catalogue
from progsmith.languages.poses.features.faults import fault_notes
from progsmith.languages.poses.features.recipe import adjustable
from progsmith.languages.poses.learning.problem import grammar_of
from progsmith.languages.poses.learning.study import caution, is_measured
from progsmith.languages.poses.output.ethogram import BOUT_COLUMNS, Ethogram, totals_of
from progsmith.languages.poses.output.frames import frame_lines, write_frames
from progsmith.languages.poses.programs.bouts import PLAIN_RULE
from progsmith.languages.poses.programs.classifier import PoseClassifier, schemas_of
from progsmith.languages.poses.programs.runtime import unanswered
from progsmith.languages.poses.programs.words import Clause
from progsmith.languages.sequences.parser import parse
from progsmith.languages.sequences.text import to_outline
from progsmith.search.derivation.state import Candidate, DerivationState, States
from progsmith.store.runs import StoredRun

_ADJUSTABLE = (
    *("poses.fps", "poses.pixels_per_cm", "poses.min_confidence", "poses.max_"),
    *("poses.join_tracks", "bouts.", "totals.", "zones."),
    *("labels.subjects", "labels.annotated", "labels.rate", "labels.column", "labels.rater"),
)


class PoseRun(DerivationRun):
    def __init__(self, stored: StoredRun, device: str) -> None:
        super().__init__(stored, device)
        self._design = stored.spec["design"]
        # New recordings have a rate themselves. The run's is only the last resort.
        self.settings = pose_settings(stored.spec["settings"] | {"poses.fps": 0})
        behaviours, self._schemas = self._design["behaviours"], schemas_of(self._design)
        grammars = {b["name"]: grammar_of(self._schemas[b["name"]], b["terms"]) for b in behaviours}
        unmeasured = [b["name"] for b in behaviours if not is_measured(b["counts"])]
        # One record, so that its assessment is that of the states which it last restored.
        self._kept = PoseRecord(stored, grammars, unmeasured)

    def using(self, settings: Mapping[str, Any]) -> Self:
        changes, changed = gather(None, settings, {}), copy.copy(self)
        changed.settings = pose_settings(flatten(self.settings) | changes)
        now, learned = flatten(changed.settings), flatten(self.settings)
        for name in changes:
            fixed = not name.startswith(_ADJUSTABLE) and now.get(name) != learned.get(name)
            if fixed or name not in learned:
                raise InputError(f"Setting '{name}' was fixed when run '{self.name}' began.")
        if bool(now["poses.pixels_per_cm"]) != bool(learned["poses.pixels_per_cm"]):
            unit = "centimetres" if learned["poses.pixels_per_cm"] else "pixels"
            raise InputError(f"Run '{self.name}' was learned in {unit}, and must stay in them.")
        recipe = self._design["recipe"] | adjustable(changed.settings)
        if _features(recipe) != _features(self._design["recipe"]):
            raise InputError("A zone can move, but cannot change between a point and an area.")
        changed._design = self._design | {"recipe": recipe}
        return changed

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        classifier = self.classifier()
        return [
            row
            for ethogram in self._ethograms(classifier, data)
            for lines in frame_lines(classifier, ethogram)
            for row in json.loads(b"[%b]" % bytes(lines)[:-1].replace(b"\n", b","))
        ]

    def bouts(self, data: PathLike) -> list[dict[str, Any]]:
        """Return each predicted bout."""
        return [row for found in self._ethograms(self.classifier(), data) for row in found.bouts()]

    def totals(self, data: PathLike) -> list[dict[str, Any]]:
        """Return the total time, bout count and latency of each behaviour in each recording."""
        return totals_of(self._ethograms(self.classifier(), data), self.settings.totals)[0]

    def group_totals(self, data: PathLike) -> list[dict[str, Any]]:
        """Return their means and standard errors in each group of the table `totals.groups`."""
        if not self.settings.totals.groups:
            raise InputError("Name a table of the recordings and their groups in 'totals.groups'.")
        return totals_of(self._ethograms(self.classifier(), data), self.settings.totals)[1]

    def write_predictions(self, data: PathLike, out: PathLike) -> dict[str, Any]:
        classifier, path = self.classifier(), Path(out)
        ethograms = list(self._ethograms(classifier, data))
        totals, groups = totals_of(ethograms, self.settings.totals)
        write_frames(path, classifier, ethograms)
        tables = {"totals": totals} | ({"groups": groups} if groups else {})
        files = {name: path.with_name(f"{path.stem}.{name}.csv") for name in ("bouts", *tables)}
        write_csv(files["bouts"], BOUT_COLUMNS, (b for found in ethograms for b in found.bouts()))
        for name, rows in tables.items():
            write_csv(files[name], list(rows[0]), rows)
        model = classifier.model
        unknown = [unanswered(model, e.lanes)[e.recording.tracks.listed_frames] for e in ethograms]
        return {
            "wrote": str(path),
            **{f"{name}_file": str(file) for name, file in files.items()},
            "examples": sum(map(len, unknown)),
            "unanswered": sum(int(frames.sum()) for frames in unknown),
            **tables,
        }

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        return {"run": self.name, **agreement(self.against_labels(data))}

    def against_labels(self, data: PathLike) -> list[tuple[Ethogram, Truth]]:
        """Return each labelled recording's predictions, with its labels."""
        model, notes = self.classifier().model, self._too_rare()
        recordings = self._read(data, notes, need_labels=True)
        require_labels(Path(data), recordings, notes)
        truths = truths_of(recordings, self.settings, notes)
        warn(notes)
        return [(Ethogram.of(model, truth.recording), truth) for truth in truths]

    def survey(self, data: PathLike) -> list[tuple[Ethogram, Truth | None]]:
        """Return every recording's predictions, with any labels that it has."""
        model, notes = self.classifier().model, list[str]()
        recordings = self._read(data, notes, need_labels=True)
        truths = {truth.recording: truth for truth in truths_of(recordings, self.settings, notes)}
        warn(notes)
        return [(Ethogram.of(model, recording), truths.get(recording)) for recording in recordings]

    def in_words(self) -> dict[str, Clause]:
        """Return each behaviour's program in plain words."""
        return self.classifier().in_words()

    def features(self) -> list[dict[str, Any]]:
        """Return each program's features, with how many of the folds chose each too."""
        return summary.steady_features(self.classifier(), self._kept.assessment.get("folds", {}))

    def held_out(self) -> dict[str, Any]:
        """Return what `evaluate` would, for the frames that were held out while it learned."""
        self._states()
        if not (evidence := self._kept.assessment.get("evidence")):
            raise InputError(f"Run '{self.name}' keeps no held-out predictions. Use evaluate.")
        return {"run": self.name, **evidence}

    def export(self, out: PathLike) -> Path:
        return write_text(Path(out), self.classifier().source())

    def classifier(self, states: States | None = None) -> PoseClassifier:
        """Return the programs in use, with their features and their bout rules."""
        states = self._learned(states or self._states())
        if not states:
            raise InputError(" ".join(self._too_rare()))
        programs = {name: self._row(name, state).program for name, state in states.items()}
        fitted, given = self._kept.assessment.get("rules", {}), self.settings.bouts.given
        rules = {name: {**fitted.get(name, PLAIN_RULE), **given} for name in programs}
        behaviours = [about for about in self._design["behaviours"] if about["name"] in programs]
        design = self._design | {"behaviours": behaviours}
        if design["otherwise"] is None and len(behaviours) < len(self._schemas):
            design["otherwise"] = "none"  # Or the rest would be given the rare one's frames.
        return PoseClassifier(design, programs, rules)

    def _learned(self, states: States) -> States:
        rare = self._kept.assessment.get("too_rare", ())
        return {name: state for name, state in states.items() if name not in rare}

    def _too_rare(self) -> list[str]:
        bouts = {b["name"]: b["counts"]["training"]["bouts"] for b in self._design["behaviours"]}
        return [
            f"'{name}' is too rare to learn from its {bouts[name]:,} bout(s), so it has no program "
            "and is not predicted. Label more bouts."
            for name in self._kept.assessment.get("too_rare", ())
        ]

    def _record(self) -> PoseRecord:
        return self._kept

    def _metric(self) -> str:
        return "F1 over frames" + ", mean of the behaviours" * (len(self._schemas) > 1)

    def _tables(self, states: States) -> dict[str, list[dict[str, Any]]]:
        behaviours, evidence = self._design["behaviours"], self._kept.assessment.get("evidence")
        cautions = (caution(b["name"], b["counts"]) for b in behaviours)
        warnings = [*self._too_rare(), *filter(None, cautions), *summary.actor_notes(self._design)]
        return {
            "behaviours": [summary.score_row(b, states[b["name"]], evidence) for b in behaviours],
            **super()._tables(self._learned(states)),
            "warnings": [{"warning": text} for text in warnings],
        }

    def _outline(self, target: str, state: DerivationState, row: Candidate) -> str:
        schema = self._schemas[target]
        return to_outline(parse(row.program, schema), schema.names)

    def _listing(self, states: States) -> list[str]:
        if not self._learned(states):
            return []
        return summary.listing(self.classifier(states), self._kept.assessment.get("folds", {}))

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

    def _ethograms(self, classifier: PoseClassifier, data: PathLike) -> Iterator[Ethogram]:
        notes = self._too_rare()
        recordings = self._read(data, notes, need_labels=False)
        warn(notes)
        return (Ethogram.of(classifier.model, recording) for recording in recordings)

    def _read(self, data: PathLike, notes: list[str], *, need_labels: bool) -> list[Recording]:
        folder = require_data(Path(data))
        recordings = read_recordings(folder, self.settings, notes, need_labels=need_labels)
        fps, recipe = self._design["fps"], self._design["recipe"]
        if untimed := [recording.name for recording in recordings if recording.rate is None]:
            notes.append(
                f"No frame rate is stated for {quoted(untimed, 3)}, so the run's {fps:g} frames/s "
                "is used. --fps gives another."
            )
        recordings = [replace(recording, rate=recording.rate or fps) for recording in recordings]
        known = {name for b in self._design["behaviours"] for name in b["subjects"]}
        for recording in recordings:
            path, animals = recording.tracks.path, recording.tracks.animals
            if animals[1:] and known and known.isdisjoint(map(str.casefold, animals)):
                notes.append(
                    f"{path}: no track is named {quoted(sorted(known), 3)}, as in training, so "
                    f"{quoted(animals)} are matched by their order"
                )
            notes += fault_notes(recording, recipe)
            if recipe["social"] and len(animals) == 1:
                notes.append(f"{path}: has one animal, but the run learned from several")
        return recordings


def _features(recipe: dict[str, Any]) -> list[str]:
    return [name for group in catalogue(recipe).values() for name in group]
