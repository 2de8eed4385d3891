"""What a run of sequences is apart from its data: enough to read its state, and to predict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from progsmith.jobs.series.sequence_settings import (
    WHOLE_EPOCHS,
    SequenceSettings,
    sequence_settings,
)
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.data import Sequences
from progsmith.languages.sequences.examples import SequenceExamples
from progsmith.languages.sequences.problem import SeriesProblem
from progsmith.languages.sequences.rules import sequence_grammar, windows_of
from progsmith.languages.sequences.schema import SeriesSchema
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
        rules = self.settings.rules
        return sequence_grammar(rules, self.schema, windows_of(rules, self.schema))

    def check(self) -> None:
        check_search(self.grammar(), self.settings, self.strategy)

    def search(self, train: Sequences, valid: Sequences, seed: int, device: str) -> Search:
        windows, data = windows_of(self.settings.rules, self.schema), self.settings.data
        examples = SequenceExamples(self.schema, windows, train, valid, data, seed)
        problem = SeriesProblem(self.grammar(), examples, data.softness, device)
        return Search(problem, self.settings, self.strategy, seed)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        """Return the row of the state's table with this many rules, or else the chosen one."""
        return Classifier(self.schema, state.row(rules).program)


class LstmDesign(SequenceDesign):
    """The baseline is a grammar of one program, trained in the usual way. It alone needs torch."""

    def grammar(self) -> DifferentiableGrammar:
        from progsmith.languages.sequences.recurrent import lstm_grammar

        return lstm_grammar(self.schema, self.settings.lstm.units)

    def check(self) -> None:
        """No setting of the search applies."""

    def search(self, train: Sequences, valid: Sequences, seed: int, device: str) -> Search:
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
        examples = SequenceExamples(self.schema, (), train, valid, settings.data, seed)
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
    schema, settings = SeriesSchema(**spec["schema"]), sequence_settings(spec["settings"])
    return design_for(schema, settings, spec["strategy"])
