"""What a run of sequences is apart from its data: enough to read its state, and to predict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.seeds import stream
from progsmith.jobs.series.sequences.settings import (
    WHOLE_EPOCHS,
    SequenceSettings,
    stored_settings,
)
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.cross_validation import CrossValidation
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.examples import SequenceExamples, class_weights
from progsmith.languages.sequences.expression import Notation
from progsmith.languages.sequences.metrics import validation_of
from progsmith.languages.sequences.rules import sequence_grammar, windows_of
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.terms.screening import Screening, with_terms
from progsmith.search.derivation.search import Search, check_search
from progsmith.search.derivation.settings import ProgramSettings
from progsmith.search.derivation.state import DerivationState
from progsmith.search.derivation.trainer import TrainSettings


@dataclass(frozen=True)
class SequenceDesign:
    schema: SeriesSchema
    settings: SequenceSettings
    strategy: str

    def grammar(self) -> DifferentiableGrammar:
        return self._copies().grammar

    @property
    def terms(self) -> TermSettings | None:
        """A term measures a whole series, so it cannot label a frame."""
        terms, most_rules = self.settings.terms, self.settings.program.max_rules
        if self.schema.per_frame or not terms.most:
            return None
        return replace(terms, most=min(terms.most, most_rules))

    def check(self) -> None:
        check_search(self.grammar(), self.settings, self.strategy)

    def search(self, train: Sequences, valid: Sequences | None, seed: int, device: str) -> Search:
        settings, windows = self.settings, windows_of(self.settings.rules, self.schema)
        splits = [
            SequenceExamples(notation, windows, fitted, held, settings.data, seed)
            for notation, fitted, held in self._splits(train, valid, seed)
        ]
        most_rules = settings.program.max_rules
        problem = CrossValidation(self._copies(), splits, settings.data, most_rules, device=device)
        return Search(problem, settings, self.strategy, seed)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        """Return the row of the state's table with this many rules, or else the chosen one."""
        return Classifier(self.schema, state.row(rules).program)

    def validation(self, state: DerivationState) -> dict[str, Any]:
        """Return how the chosen program's score was measured, and what puts it in proportion."""
        confusion, folds = state.confusion(), self.settings.data.folds
        method = (
            f"{folds} of {1 / self.settings.data.holdout:.2g} folds" if folds else "held-out data"
        )
        if confusion is None:
            return {}
        return validation_of(self.schema.for_scoring(confusion)) | {"validated_on": method}

    def _copies(self) -> Copies:
        rules = self.settings.rules
        plain = sequence_grammar(rules, self.schema, windows_of(rules, self.schema), self.terms)
        return Copies(plain, self.settings.data.folds + 1)

    def _splits(
        self, data: Sequences, valid: Sequences | None, seed: int
    ) -> list[tuple[Notation, Sequences, Sequences]]:
        """Return each split's training and held-out examples, with its own terms measured."""
        schema, settings, rng = self.schema, self.settings.data, stream(seed, "holdout")
        held = [np.zeros(0, np.int64)]
        if settings.folds:
            held = [*data.folds(settings.holdout, settings.folds, rng), *held]
        elif valid is None:
            held = [data.held_out(settings.holdout, rng)]
        splits = []
        # The products are small, so more threads would only spin.
        with threadpool_limits(1):
            screening = self.terms and Screening.of(
                schema, data, class_weights(settings, schema, data), self.terms, rng
            )
            for rows in held:
                rest = np.setdiff1d(np.arange(len(data)), rows)
                offer, measured = screening.offer(rest) if screening else (None, data)
                own = measured.take(rows) if len(rows) else measured
                if valid is not None:
                    own = schema.aligned(valid)
                    own = with_terms(schema, own, offer.measures) if offer else own
                notation = Notation(schema, self.settings.rules.thresholds, offer)
                splits.append((notation, measured.take(rest) if len(rows) else measured, own))
        return splits


class LstmDesign(SequenceDesign):
    """The baseline is a grammar of one program, trained in the usual way. It alone needs torch."""

    def grammar(self) -> DifferentiableGrammar:
        from progsmith.languages.sequences.recurrent import lstm_grammar

        return lstm_grammar(self.schema, self.settings.lstm.units)

    def check(self) -> None:
        """No setting of the search applies."""

    @property
    def terms(self) -> None:
        return None

    def search(self, train: Sequences, valid: Sequences | None, seed: int, device: str) -> Search:
        from progsmith.languages.sequences.recurrent import LstmProblem

        lstm = self.settings.lstm
        settings = replace(
            self.settings,
            data=replace(self.settings.data, batch=lstm.batch),
            program=ProgramSettings(
                epochs=lstm.epochs, rate=lstm.rate, final_epochs=0, simplify=False
            ),
            train=TrainSettings(decay=0.0, anneal=False, keep_best=True, max_batches=WHOLE_EPOCHS),
        )
        ((notation, fitted, held),) = self._splits(train, valid, seed)
        examples = SequenceExamples(notation, (), fitted, held, settings.data, seed)
        problem = LstmProblem(self.grammar(), examples, softness=0.0, device=device)
        return Search(problem, settings, "enumeration", seed)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        from progsmith.languages.sequences.recurrent import LstmClassifier

        row = state.row(rules)
        _, network = state.best[row.rules]
        return LstmClassifier(self.schema, row.program, self.settings.lstm.units, network.values)


def design_for(schema: SeriesSchema, settings: SequenceSettings, strategy: str) -> SequenceDesign:
    return (LstmDesign if strategy == "lstm" else SequenceDesign)(schema, settings, strategy)


def stored_design(spec: Mapping[str, Any]) -> SequenceDesign:
    schema, settings = SeriesSchema(**spec["schema"]), stored_settings(spec["settings"])
    return design_for(schema, settings, spec["strategy"])
