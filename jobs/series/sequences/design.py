"""What a run of sequences is apart from its data: enough to read its state, and to predict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.arrays import Integers
from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences
from progsmith.jobs.series.sequences.methods import LSTM_SCHEDULE, MANY_EXAMPLES, METHODS
from progsmith.jobs.series.sequences.settings import SequenceSettings, sequence_settings, term_cost
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.expression import Notation
from progsmith.languages.sequences.metrics import validation_of
from progsmith.languages.sequences.rules import sequence_grammar, windows_of
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.terms.screening import Screening, with_terms
from progsmith.languages.sequences.training.cross_validation import CrossValidation, Ranking
from progsmith.languages.sequences.training.examples import SequenceExamples, class_weights
from progsmith.languages.sequences.windows import Window
from progsmith.search.derivation.search import Search, check_search
from progsmith.search.derivation.settings import ProgramSettings, SearchSettings
from progsmith.search.derivation.state import DerivationState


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

    @property
    def windows(self) -> list[Window]:
        return windows_of(self.settings.rules, self.schema)

    def check(self) -> None:
        check_search(self.grammar(), self.settings, self.strategy)

    def search(self, train: Sequences, valid: Sequences | None, seed: int, device: str) -> Search:
        settings, method = self.settings, METHODS[self.settings.method]
        ranking = method.ranking if self.terms else method.ranking._replace(brier=0)
        if len(train) >= MANY_EXAMPLES:
            ranking = ranking._replace(caution=0)
        copies, most_rules = self._copies(term_cost(len(train))), settings.program.max_rules
        splits = self._splits(train, valid, method.batch, seed)
        problem = CrossValidation(copies, splits, ranking, most_rules, device=device)
        return Search(problem, settings, self.strategy, seed, method.schedule)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        """Return the row of the state's table with this many rules, or else the chosen one."""
        return Classifier(self.schema, state.row(rules).program)

    def validation(self, state: DerivationState) -> dict[str, Any]:
        """Return how the chosen program's score was measured, and what puts it in proportion."""
        confusion, folds = state.confusion(), self.settings.data.folds
        if confusion is None:
            return {}
        shares = 1 / self.settings.data.holdout
        method = f"{folds} of {shares:.2g} folds" if folds else "held-out data"
        return validation_of(self.schema.for_scoring(confusion)) | {"validated_on": method}

    def _copies(self, cost: float = 1.0) -> Copies:
        """`cost` is that of each term in a sum."""
        plain = sequence_grammar(self.settings.rules, self.schema, self.windows, self.terms, cost)
        return Copies(plain, self.settings.data.folds + 1)

    def _splits(
        self, data: Sequences, valid: Sequences | None, batch: int, seed: int
    ) -> list[SequenceExamples]:
        """Each split has its own terms. The last holds nothing out if there are folds."""
        schema, settings, rng = self.schema, self.settings.data, stream(seed, "holdout")
        method, held_rows = METHODS[self.settings.method], [np.zeros(0, np.int64)]
        if settings.folds:
            held_rows = [*data.folds(settings.holdout, settings.folds, rng), *held_rows]
        elif valid is None:
            held_rows = [data.held_out(settings.holdout, rng)]

        def split(rows: Integers, screening: Screening | None) -> SequenceExamples:
            rest = data.apart_from(rows)
            offer, measured = screening.offer(rest) if screening else (None, data)
            train = held = measured
            if len(rows):
                train, held = measured.take(rest), measured.take(rows)
            if valid is not None:
                held = schema.aligned(valid)
                held = with_terms(schema, held, offer.measures) if offer else held
            notation = Notation(schema, method.thresholds, offer)
            weights = class_weights(settings.class_weights, schema, train)
            batches = max(math.ceil(len(train) / batch), method.min_batches)
            return SequenceExamples(notation, self.windows, train, held, weights, batches, seed)

        # The products are small, so more threads would only spin.
        with threadpool_limits(1):
            weights, terms = class_weights(settings.class_weights, schema, data), self.terms
            screening = Screening.of(schema, data, weights, terms, rng) if terms else None
            return [split(rows, screening) for rows in held_rows]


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

    @property
    def windows(self) -> list[Window]:
        return []

    def search(self, train: Sequences, valid: Sequences | None, seed: int, device: str) -> Search:
        from progsmith.languages.sequences.recurrent import LstmProblem

        program, batch = self.settings.program, METHODS[self.settings.method].lstm.batch
        splits = self._splits(train, valid, batch, seed)
        problem = LstmProblem(Copies(self.grammar(), 1), splits, Ranking(), 1, device=device)
        settings = SearchSettings(ProgramSettings(epochs=program.epochs, rate=program.rate))
        return Search(problem, settings, "enumeration", seed, LSTM_SCHEDULE)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        from progsmith.languages.sequences.recurrent import LstmClassifier

        row = state.row(rules)
        _, network = state.best[row.rules]
        return LstmClassifier(self.schema, row.program, self.settings.lstm.units, network.values)


def design_for(schema: SeriesSchema, settings: SequenceSettings, strategy: str) -> SequenceDesign:
    return (LstmDesign if strategy == "lstm" else SequenceDesign)(schema, settings, strategy)


def stored_design(spec: Mapping[str, Any]) -> SequenceDesign:
    schema, settings = SeriesSchema(**spec["schema"]), sequence_settings(spec["settings"])
    return design_for(schema, settings, spec["strategy"])
