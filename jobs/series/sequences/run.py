"""Use a run that has learned a sequence classifier."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.files import require_data, write_text
from progsmith.common.settings import configure, setting
from progsmith.data.sequences.arrays import Sequences, unusable_examples
from progsmith.data.sequences.folder import read_folder
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.derivation.run import DerivationRun
from progsmith.jobs.run import PathLike, Run
from progsmith.jobs.series.sequences.design import SequenceDesign, stored_design
from progsmith.languages.sequences.classifier import Classifier
from progsmith.search.derivation.state import Candidate, DerivationState, States


@dataclass(frozen=True)
class PredictionSettings:
    explain: bool = setting(False, "Give each term's value, and its share of the decision.")


class SequenceRun(DerivationRun):
    _settings = PredictionSettings()

    @cached_property
    def _design(self) -> SequenceDesign:
        return stored_design(self._stored.spec)

    def using(self, settings: Mapping[str, Any]) -> Run:
        changed = copy.copy(self)
        changed._settings = configure(self._settings, settings)
        return changed

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        classifier = self._classifier()
        sequences = classifier.schema.aligned(self._read(data, need_labels=False))
        reasons = unusable_examples(sequences)
        if reasons:
            sequences = replace(sequences, frames=np.nan_to_num(sequences.frames))
        terms = classifier.explain(sequences) if self._settings.explain else None
        rows = []
        for example, labels in enumerate(classifier.predict(sequences).tolist()):
            if classifier.schema.per_frame:
                labels = labels[: sequences.lengths[example]]
            row = {"prediction": labels, "program": classifier.program}
            if example in reasons:
                row |= {"prediction": None, "reason": reasons[example]}
            if terms:
                row["terms"] = [] if example in reasons else terms[example]
            rows.append(row)
        return rows

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        classifier, sequences = self._classifier(), self._read(data, need_labels=True)
        return {"run": self.name, **classifier.evaluate(sequences), "examples": len(sequences)}

    def export(self, out: PathLike) -> Path:
        return write_text(Path(out), self._classifier().source())

    def _validation(self, states: States) -> dict[str, Any]:
        return self._design.validation(states[ONLY])

    def _tables(self, states: States) -> dict[str, list[dict[str, Any]]]:
        def with_terms(row: dict[str, Any]) -> dict[str, Any]:
            terms = self._design.classifier(states[ONLY], row["rules"]).terms()
            return {"rules": row["rules"], "terms": len(terms)} | row

        return {"programs": [*map(with_terms, super()._tables(states)["programs"])]}

    def _record(self) -> DerivationRecord:
        return DerivationRecord(self._stored, {ONLY: self._design.grammar()})

    def _metric(self) -> str:
        schema = self._design.schema
        if schema.target:
            return "R²"
        positive = schema.classes[not schema.scores_first]
        return f"F1 of class {positive}" if schema.width == 1 else "weighted F1"

    def _outline(self, target: str, state: DerivationState, row: Candidate) -> str:
        return self._design.classifier(state, row.rules).outline()

    def _listing(self, states: States) -> list[str]:
        classifier = self._design.classifier(states[ONLY], self._rules)
        words = [f"{term.name} is {term.words}." for term in classifier.terms() if term.words]
        return [*classifier.lines(), *[""] * bool(words), *words]

    def _classifier(self) -> Classifier:
        return self._design.classifier(self._states()[ONLY], self._rules)

    def _read(self, data: PathLike, *, need_labels: bool) -> Sequences:
        folder, schema = require_data(Path(data)), self._design.schema
        like = bool(schema.target), schema.step
        return read_folder(
            folder, need_labels=need_labels, allow_gaps=not need_labels, split="TEST", like=like
        )
