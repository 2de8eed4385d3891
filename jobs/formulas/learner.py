"""Put a user's language, a table and the derivation search together, with no server or store."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.common.settings import configure, gather
from progsmith.jobs.formulas.settings import FormulaSettings
from progsmith.languages.formulas.grammar import formula_grammar
from progsmith.languages.formulas.language import DifferentiableLanguage
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.problem import FormulaProblem
from progsmith.languages.formulas.schema import Schema
from progsmith.languages.formulas.table import Table, read_known, read_training
from progsmith.search.derivation.search import Search, check_search

_LEAST_ROWS = 3
"""On each side of a split."""


@dataclass(frozen=True)
class Learner:
    settings: FormulaSettings
    strategy: str
    schema: Schema
    meanings: Mapping[str, Meaning]
    train: Table
    valid: Table | None

    @classmethod
    def prepare(
        cls,
        language: DifferentiableLanguage,
        data: Path,
        valid: Path | None,
        changes: Mapping[str, Any],
        strategy: str = "derivation",
    ) -> "Learner":
        """Find every fault in the settings, the data and the rules. None depends on the seed."""
        settings = configure(FormulaSettings(), gather(None, language._settings, changes))
        train = read_training(data, settings.data)
        held = read_known(valid, list(train.features), train.target) if valid else None
        if faults := language._faults(train, settings.data):
            raise InputError("\n".join(faults))
        rules = [meaning.signature for meaning in language._meanings.values()]
        schema = Schema.of(train, rules, settings.data.rescale)
        check_search(formula_grammar(schema), settings, strategy)
        return cls(settings, strategy, schema, language._meanings, train, held)

    @property
    def tables(self) -> list[Table]:
        return [self.train, self.valid] if self.valid else [self.train]

    def search(self, seed: int) -> Search:
        """Without validation data, part of the table is held out."""
        data, rng = self.settings.data, stream(seed, "holdout")
        order = rng.permutation(len(self.train))
        if self.valid is None:
            held = np.clip(round(data.holdout * len(order)), _LEAST_ROWS, len(order) - _LEAST_ROWS)
            valid, order = self.train.take(order[:held][: data.rows]), order[held:]
        else:
            valid = self.valid.take(np.sort(rng.permutation(len(self.valid))[: data.rows]))
        train = self.train.take(order[: data.rows])
        if not (np.ptp(train.truth) and np.ptp(valid.truth)):
            raise InputError(
                f"{train.path}: the target '{train.target}' varies in too few rows to both train "
                "and validate. Start a new run with more data, or with --valid."
            )
        problem = FormulaProblem(self.schema, self.meanings, train, valid, data.batch)
        return Search(problem, self.settings, self.strategy, seed)
