"""What a run of sequences is apart from its data: enough to read its state, and to predict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from progsmith.common.arrays import Integers
from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.data.sequences.arrays import Sequences
from progsmith.jobs.series.sequences.methods import LSTM_SCHEDULE, MANY_EXAMPLES, METHODS
from progsmith.jobs.series.sequences.settings import SequenceSettings, sequence_settings, term_cost
from progsmith.languages.differentiable.copies import Copies
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.metrics import validation_of
from progsmith.languages.sequences.rules import sequence_grammar, windows_of
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.offer import TermSettings
from progsmith.languages.sequences.terms.whole import WholeSeries
from progsmith.languages.sequences.training.cross_validation import (
    CrossValidation,
    Ranking,
    Regression,
)
from progsmith.languages.sequences.training.examples import Split
from progsmith.languages.sequences.training.folded import Folded
from progsmith.languages.sequences.windows import FRAME, Window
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
        return None if self.schema.per_frame else self.settings.offered

    @property
    def windows(self) -> list[Window]:
        return windows_of(self.settings.rules, self.schema)

    def check(self) -> None:
        check_search(self.grammar(), self.settings, self.strategy)

    def search(self, train: WholeSeries, valid: Sequences | None, seed: int, device: str) -> Search:
        settings, method, examples = self.settings, METHODS[self.settings.method], len(train.data)
        copies = self._copies(term_cost(examples))
        splits = self._splits(train, valid, method.batch, seed)
        problem: Folded = Regression(copies, splits, device=device)
        if not self.schema.target:
            ranking = method.ranking if self.terms else method.ranking._replace(brier=0)
            problem = CrossValidation(copies, splits, ranking, device=device)
            caution = method.caution * (examples < MANY_EXAMPLES)
            problem = replace(problem, most_rules=settings.program.max_rules, caution=caution)
        return Search(problem, settings, self.strategy, seed, method.schedule)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        """Return the row of the state's table with this many rules, or else the chosen one."""
        return Classifier(self.schema, state.row(rules).program)

    def validation(self, state: DerivationState) -> dict[str, Any]:
        """Return how the chosen program's score was measured, and what puts it in proportion."""
        confusion, folds = state.confusion(), self.settings.data.folds
        shares = 1 / self.settings.data.holdout
        found = {} if confusion is None else validation_of(self.schema.for_scoring(confusion))
        method = f"{folds} of {shares:.2g} folds" if folds else "held-out data"
        return found | {"validated_on": method}

    def _copies(self, cost: float = 1.0) -> Copies:
        """`cost` is that of each term in a sum."""
        plain = sequence_grammar(self.settings.rules, self.schema, self.windows, self.terms, cost)
        return Copies(plain, self.settings.data.folds + 1)

    def _splits(
        self, whole: WholeSeries, valid: Sequences | None, batch: int, seed: int
    ) -> list[Split]:
        """Each split has its own terms. The last holds nothing out if there are folds."""
        schema, settings, rng = self.schema, self.settings.data, stream(seed, "holdout")
        method, train, terms = METHODS[self.settings.method], whole.data, self.terms
        valid = valid and schema.aligned(valid)
        data = train.followed_by(valid) if valid else train
        held_rows, truths = [np.arange(len(train), len(data))], schema.truths(data)
        if settings.folds:
            held_rows = [*train.folds(settings.holdout, settings.folds, rng), *held_rows]
        elif valid is None:
            held_rows = [train.held_out(settings.holdout, rng)]
        classes = np.nan_to_num(truths).astype(int) * bool(schema.classes)
        weights = whole.class_weights[classes] * np.isfinite(truths)
        reads_frames = self.windows or self.settings.rules.fold or not terms
        windows = list(dict.fromkeys([FRAME, *self.windows])) if reads_frames else []

        def split(held: Integers) -> Split:
            rest = train.apart_from(held)
            offer = whole.screening(terms, seed).offer(rest, valid) if terms else None
            batches = min(max(math.ceil(len(rest) / batch), method.min_batches), len(rest))
            rows = rest, held if len(held) else rest, weights[rest]
            return Split(
                schema, windows, data, truths, *rows, batches, seed, offer, method.thresholds
            )

        # The products are small, so more threads would only spin.
        with threadpool_limits(1):
            return [*map(split, held_rows)]


class LstmDesign(SequenceDesign):
    """The baseline is a grammar of one program, trained in the usual way. It alone needs torch."""

    def grammar(self) -> DifferentiableGrammar:
        from progsmith.languages.sequences.recurrent import lstm_grammar

        return lstm_grammar(self.schema, self.settings.lstm.units)

    def check(self) -> None:
        """No setting of the search applies."""
        if self.schema.target:
            raise InputError("Strategy 'lstm' learns classes, and the labels are numbers.")

    @property
    def terms(self) -> None:
        return None

    @property
    def windows(self) -> list[Window]:
        return []

    def search(self, train: WholeSeries, valid: Sequences | None, seed: int, device: str) -> Search:
        from progsmith.languages.sequences.recurrent import LstmProblem

        program, batch = self.settings.program, METHODS[self.settings.method].lstm.batch
        splits = self._splits(train, valid, batch, seed)
        problem = LstmProblem(Copies(self.grammar(), 1), splits, Ranking(), device=device)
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
