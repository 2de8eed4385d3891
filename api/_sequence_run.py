"""Use a run that has learned a sequence classifier."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from progsmith._run import PathLike, Run
from progsmith.common.errors import InputError
from progsmith.common.files import write_text
from progsmith.languages.registry import require_data
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.data import Sequences, unusable_examples
from progsmith.languages.sequences.folder import read_folder
from progsmith.languages.sequences.schema import Schema
from progsmith.search.derivation.state import State
from progsmith.store import derivation_log
from progsmith.store.runs import StoredRun
from progsmith.tasks.sequences.learner import Design
from progsmith.tasks.sequences.settings import sequence_settings


class SequenceRun(Run):
    def __init__(self, stored: StoredRun, device: str, rules: int | None = None) -> None:
        super().__init__(stored, device)
        spec, self._rules = stored.spec, rules
        settings = sequence_settings(spec["settings"])
        self._design = Design(Schema(**spec["schema"]), settings, spec["strategy"])

    def row(self, rules: int | None) -> Run:
        return SequenceRun(self._stored, self._device, rules)

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        classifier = self._classifier()
        sequences = classifier.schema.aligned(self._read(data, need_labels=False))
        reasons = unusable_examples(sequences)
        if reasons:
            sequences = replace(sequences, frames=np.nan_to_num(sequences.frames))
        rows = []
        for example, labels in enumerate(classifier.predict(sequences).tolist()):
            if classifier.schema.per_frame:
                labels = labels[: sequences.lengths[example]]
            row = {"prediction": labels, "program": classifier.program}
            if example in reasons:
                row |= {"prediction": None, "reason": reasons[example]}
            rows.append(row)
        return rows

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        classifier, sequences = self._classifier(), self._read(data, need_labels=True)
        return {"run": self.name, **classifier.evaluate(sequences), "examples": len(sequences)}

    def export(self, out: PathLike) -> Path:
        return write_text(Path(out), self._classifier().source())

    def _summary(self, limit: int) -> dict[str, Any]:
        rounds, state = derivation_log.read_rounds(self._stored), self._state()
        summary = {"rounds": len(rounds), "seconds": sum(row["seconds"] for row in rounds)}
        if state is None or state.chosen is None:
            return summary | {"programs": []}
        schema, chosen = self._design.schema, state.chosen
        return summary | {
            "validation": chosen.score,
            "metric": f"F1 of class {schema.classes[1]}" if schema.width == 1 else "weighted F1",
            "candidates": len(state.candidates),
            "diverged": state.cuts,
            "programs": [
                {
                    "rules": row.rules,
                    "score": row.score,
                    "chosen": row is chosen,
                    "outline": self._design.classifier(state, row.rules).outline(),
                    "program": row.program,
                }
                for row in state.table
            ],
            "listing": self._design.classifier(state, self._rules).lines(),
        }

    def _state(self) -> State | None:
        return derivation_log.read_state(self._stored, self._design.grammar())

    def _classifier(self) -> Classifier:
        state = self._state()
        if state is None:
            command = self._stored.resume_command()
            raise InputError(f"Run '{self.name}' has no program yet. Go on with: {command}")
        return self._design.classifier(state, self._rules)

    def _read(self, data: PathLike, *, need_labels: bool) -> Sequences:
        require_data(Path(data))
        return read_folder(Path(data), need_labels=need_labels, allow_gaps=not need_labels)
