"""Put the sequence language and the derivation search together. This needs no server or store."""

from dataclasses import dataclass, replace

from progsmith.common.errors import require_known
from progsmith.common.seeds import stream
from progsmith.jobs.series.sequence_settings import WHOLE_EPOCHS, SequenceSettings
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.data import Sequences, checked_groups
from progsmith.languages.sequences.datasets import DATA_SETS
from progsmith.languages.sequences.problem import SequenceProblem, class_weights
from progsmith.languages.sequences.rules import sequence_grammar, windows_of
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.search.derivation import search as derivation
from progsmith.search.derivation.search import Search, check_search
from progsmith.search.derivation.settings import ProgramSettings
from progsmith.search.derivation.state import DerivationState
from progsmith.search.derivation.trainer import TrainSettings

STRATEGIES = (*derivation.STRATEGIES, "lstm")


@dataclass(frozen=True)
class Design:
    """What a run is, apart from its data. It is enough to read the run's state."""

    schema: SeriesSchema
    settings: SequenceSettings
    strategy: str

    @classmethod
    def checked(
        cls, train: Sequences, valid: Sequences | None, settings: SequenceSettings, strategy: str
    ) -> "Design":
        """Find every fault in the data and the settings. None depends on the seed."""
        require_known("strategy", strategy, STRATEGIES)
        schema = SeriesSchema.of(_with_groups(train, settings.data.groups))
        design = Design(schema, settings, strategy)
        if valid is None:
            train.held_counts(settings.data.holdout)
        else:
            schema.positions(schema.aligned(valid))
        class_weights(settings.data, schema, train)
        if strategy != "lstm":
            check_search(design.grammar(), settings, strategy)
        return design

    def learner(
        self, train: Sequences, valid: Sequences | None, seed: int, device: str
    ) -> "Learner":
        """Without `valid`, part of `train` is held out."""
        schema, settings, strategy, grammar = (
            self.schema,
            self.settings,
            self.strategy,
            self.grammar(),
        )
        if valid is None:
            train, valid = train.split(settings.data.holdout, stream(seed, "holdout"))
        if strategy == "lstm":
            from progsmith.languages.sequences.recurrent import LstmProblem

            only = _for_lstm(settings)
            problem = LstmProblem(grammar, (), schema, train, valid, only.data, seed, device)
            return Learner(schema, settings, strategy, Search(problem, only, "enumeration", seed))
        windows, data = windows_of(settings.rules, schema), settings.data
        programs = SequenceProblem(grammar, windows, schema, train, valid, data, seed, device)
        return Learner(schema, settings, strategy, Search(programs, settings, strategy, seed))

    def grammar(self) -> DifferentiableGrammar:
        if self.strategy != "lstm":
            return sequence_grammar(self.settings.rules, self.schema)
        from progsmith.languages.sequences.recurrent import lstm_grammar

        return lstm_grammar(self.schema, self.settings.lstm.units)

    def classifier(self, state: DerivationState, rules: int | None = None) -> Classifier:
        """Return the row of the state's table with this many rules, or else the chosen one."""
        row = state.row(rules)
        if self.strategy != "lstm":
            return Classifier(self.schema, row.program)
        from progsmith.languages.sequences.recurrent import LstmClassifier

        _, network = state.best[row.rules]
        return LstmClassifier(self.schema, row.program, self.settings.lstm.units, network.values)


@dataclass(frozen=True)
class Learner(Design):
    search: Search

    @classmethod
    def prepare(
        cls,
        train: Sequences,
        valid: Sequences | None,
        settings: SequenceSettings,
        strategy: str = "derivation",
        seed: int = 0,
        device: str = "cpu",
    ) -> "Learner":
        return Design.checked(train, valid, settings, strategy).learner(train, valid, seed, device)


def _with_groups(train: Sequences, data_set: str) -> Sequences:
    if not data_set:
        return train
    require_known("data.groups", data_set, DATA_SETS)
    source = f"{train.sources.data}, with the groups of {data_set}"
    groups = checked_groups(DATA_SETS[data_set].groups, (), train.frames.shape[2], source)
    return replace(train, groups=groups)


def _for_lstm(settings: SequenceSettings) -> SequenceSettings:
    """Return the settings that train the one program of the LSTM's grammar in the usual way."""
    lstm = settings.lstm
    return replace(
        settings,
        data=replace(settings.data, batch=lstm.batch, softness=0.0),
        program=ProgramSettings(epochs=lstm.epochs, rate=lstm.rate, final_epochs=0, simplify=False),
        train=TrainSettings(decay=0.0, anneal=False, keep_best=True, max_batches=WHOLE_EPOCHS),
    )
