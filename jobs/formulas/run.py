"""Use a run that has learned a formula. Only `predict` and `evaluate` need the rules' code."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.common.errors import InputError
from progsmith.common.files import require_data, write_text
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.derivation.run import DerivationRun
from progsmith.jobs.run import PathLike
from progsmith.languages.formulas import algebra
from progsmith.languages.formulas.grammar import formula_grammar
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.table import read_columns
from progsmith.languages.formulas.text import Formula, parse
from progsmith.languages.plugins import declared, require_code
from progsmith.search.derivation.state import Candidate, DerivationState, States

if TYPE_CHECKING:
    from progsmith.languages.formulas.language import DifferentiableLanguage
    from progsmith.languages.formulas.meaning import Meaning


def users_language(name: str) -> "DifferentiableLanguage":
    return cast("DifferentiableLanguage", declared(name))


class FormulaRun(DerivationRun):
    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        formula = self._formula()
        values, columns = self._apply(formula, data, [])
        program = str(formula)
        rows = [{"prediction": value, "program": program} for value in values.tolist()]
        for at in np.flatnonzero(~np.isfinite(values)):
            gaps = (
                f"'{name}' has no value" for name, v in columns.items() if not np.isfinite(v[at])
            )
            rows[at] |= {"prediction": None, "reason": next(gaps, "the formula is not finite here")}
        return rows

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        from progsmith.languages.formulas.evaluation import r_squared

        target = self._schema.target
        values, columns = self._apply(self._formula(), data, [target])
        labelled = np.isfinite(columns[target])
        scored = labelled & np.isfinite(values)
        if not scored.any():
            raise InputError(f"{data}: no row has both a '{target}' and a prediction")
        predicted, truth = values[scored], columns[target][scored]
        return {
            "run": self.name,
            "r2": r_squared(predicted, truth) if np.ptp(truth) else None,
            "rmse": float(np.sqrt(np.square(predicted - truth).mean())),
            "examples": int(labelled.sum()),
            "unanswered": int((labelled & ~scored).sum()),
        }

    def export(self, out: PathLike) -> Path:
        """The file's code comes from the language that the user named, never from the store."""
        schema = replace(self._schema, rules=[m.signature for m in self._meanings().values()])
        return write_text(Path(out), algebra.source(self._formula(), schema))

    @cached_property
    def _schema(self) -> FormulaSchema:
        return FormulaSchema.decode(self._stored.spec["schema"])

    def _record(self) -> DerivationRecord:
        return DerivationRecord(self._stored, {ONLY: formula_grammar(self._schema)})

    def _metric(self) -> str:
        return f"R² of {self._schema.target}"

    def _outline(self, target: str, state: DerivationState, row: Candidate) -> str:
        return parse(row.program).outline()

    def _listing(self, states: States) -> list[str]:
        return [algebra.equation(parse(states[ONLY].row(self._rules).program), self._schema)]

    def _formula(self) -> Formula:
        return parse(self._states()[ONLY].row(self._rules).program)

    def _meanings(self) -> Mapping[str, "Meaning"]:
        require_code(self.name, self._stored.spec)
        language = users_language(self._stored.spec["language"])
        return language._meanings_for(self._schema, self.name)

    def _apply(
        self, formula: Formula, data: PathLike, also: list[str]
    ) -> tuple[Floats, dict[str, Floats]]:
        """Return the formula's values, and the columns that were read. A gap gives NaN."""
        from progsmith.languages.formulas.evaluation import evaluate

        meanings, leaves = self._meanings(), self._schema.leaves
        used = list(dict.fromkeys(leaves[name] for name in formula.names() if name in leaves))
        columns, count = read_columns(require_data(Path(data)), [*used, *also])
        values = evaluate(formula, self._schema, meanings, columns, count)
        for name in used:
            values[~np.isfinite(columns[name])] = np.nan
        return values, columns
