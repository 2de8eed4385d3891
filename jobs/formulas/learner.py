"""Read a table, to learn a formula from it in a user's language."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from progsmith.common.errors import InputError
from progsmith.common.seeds import stream
from progsmith.common.settings import configure, flatten, gather
from progsmith.jobs.derivation.learner import Learner
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.formulas.run import users_language
from progsmith.jobs.formulas.settings import SCHEDULE, FormulaSettings
from progsmith.jobs.job import Request
from progsmith.languages.differentiable.grammar import DifferentiableGrammar
from progsmith.languages.formulas.grammar import formula_grammar
from progsmith.languages.formulas.language import DifferentiableLanguage
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.problem import FormulaProblem
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.table import FormulaTable, read_known, read_training
from progsmith.search.derivation.search import Search, check_search
from progsmith.store.runs import StoredRun

_LEAST_ROWS = 3
"""On each side of a split."""
_MOST_ROWS = 2000
"""To train on, and to validate on."""
_BATCH = 200


@dataclass(frozen=True)
class FormulaLearner(Learner):
    has_slow_fits = True

    settings: FormulaSettings
    strategy: str
    schema: FormulaSchema
    meanings: Mapping[str, Meaning]
    train: FormulaTable
    valid: FormulaTable | None

    @classmethod
    def prepare(
        cls,
        language: DifferentiableLanguage,
        data: Path,
        valid: Path | None,
        changes: Mapping[str, Any],
        strategy: str = "derivation",
    ) -> Self:
        settings = configure(FormulaSettings(), gather(None, language._settings, changes))
        train = read_training(data, settings.data)
        held = read_known(valid, list(train.features), train.target) if valid else None
        if faults := language._faults(train, settings.data):
            raise InputError("\n".join(faults))
        rules = [meaning.signature for meaning in language._meanings.values()]
        schema = FormulaSchema.of(train, rules, settings.data.rescale)
        check_search(formula_grammar(schema), settings, strategy)
        return cls(settings, strategy, schema, language._meanings, train, held)

    @classmethod
    def check(cls, request: Request) -> dict[str, Any]:
        learner = cls.read(request, [])
        return {
            "examples": len(learner.train),
            "target": learner.schema.target,
            "features": list(learner.schema.factors),
            "rules": list(learner.meanings),
            "warnings": learner.train.warnings,
        }

    @classmethod
    def read(cls, request: Request, warnings: list[str]) -> Self:
        language = users_language(request.language)
        learner = cls.prepare(
            language, request.data, request.valid, request.changes, request.strategy
        )
        warnings += (warning for table in learner.tables for warning in table.warnings)
        return learner

    @classmethod
    def reread(cls, run: StoredRun, data: Path, valid: Path | None) -> Self:
        spec = run.spec
        schema = FormulaSchema.decode(spec["schema"])
        settings = configure(FormulaSettings(), spec["settings"])
        meanings = users_language(spec["language"])._meanings_for(schema, run.name)
        train = read_training(data, replace(settings.data, target=schema.target))
        held = read_known(valid, list(schema.factors), schema.target) if valid else None
        if train.features.keys() != schema.factors.keys():
            raise run.refusal(train.path)
        learner = cls(settings, spec["strategy"], schema, meanings, train, held)
        for table, fingerprint in zip(learner.tables, spec["fingerprints"], strict=True):
            if table.fingerprint() != fingerprint:
                raise run.refusal(table.path)
        return learner

    def spec(self) -> dict[str, Any]:
        return {
            "settings": flatten(self.settings),
            "schema": asdict(self.schema),
            "metric": "R²",
            "fingerprints": [table.fingerprint() for table in self.tables],
        }

    def searches(self, seed: int, device: str = "cpu") -> dict[str, Search]:
        return {ONLY: self.search(seed)}

    def record(
        self, run: StoredRun, grammars: Mapping[str, DifferentiableGrammar]
    ) -> DerivationRecord:
        held_out = len(self.valid) if self.valid else self._set_aside
        return DerivationRecord(run, grammars, held_out=min(held_out, _MOST_ROWS))

    @property
    def tables(self) -> list[FormulaTable]:
        return [self.train, self.valid] if self.valid else [self.train]

    @property
    def _set_aside(self) -> int:
        share, rows = self.settings.data.holdout, len(self.train)
        return int(np.clip(round(share * rows), _LEAST_ROWS, rows - _LEAST_ROWS))

    def search(self, seed: int) -> Search:
        """Without validation data, part of the table is held out."""
        rng = stream(seed, "holdout")
        order = rng.permutation(len(self.train))
        if self.valid is None:
            held = self._set_aside
            valid, order = self.train.take(order[:held][:_MOST_ROWS]), order[held:]
        else:
            valid = self.valid.take(np.sort(rng.permutation(len(self.valid))[:_MOST_ROWS]))
        train = self.train.take(order[:_MOST_ROWS])
        if not (np.ptp(train.truth) and np.ptp(valid.truth)):
            raise InputError(
                f"{train.path}: the target '{train.target}' varies in too few rows to both train "
                "and validate. Start a new run with more data, or with --valid."
            )
        problem = FormulaProblem(self.schema, self.meanings, train, valid, _BATCH)
        return Search(problem, self.settings, self.strategy, seed, SCHEDULE)
