"""The public way to declare a differentiable language."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, overload

from progsmith.common.errors import InputError
from progsmith.common.settings import configure, flatten
from progsmith.languages.declared import Declared
from progsmith.languages.formulas.contract import rule_faults
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.table import FormulaTable, TableSettings, read_training
from progsmith.languages.formulas.text import RESCALE
from progsmith.languages.user_faults import place_of

_Code = TypeVar("_Code", bound=Callable[..., Any])


class DifferentiableLanguage(Declared):
    """Rules from which to build a formula for one column of a table, given the others.

    `settings` are the language's own defaults, such as `{"data.target": "price"}`.
    """

    _JOB = "formulas"

    def __init__(self, name: str, *, settings: Mapping[str, Any] | None = None) -> None:
        super().__init__(name, settings)
        self._meanings: dict[str, Meaning] = {}

    @overload
    def rule(self, code: _Code, /, *, cost: float = 1) -> _Code: ...

    @overload
    def rule(self, /, *, cost: float = 1) -> Callable[[_Code], _Code]: ...

    def rule(self, code: Any = None, /, *, cost: float = 1) -> Any:
        """Declare a function, or a `torch.nn.Module` class whose parameters are to be fitted.

        It takes and returns tensors of one number for each row, each annotated as `Tensor` or as
        a `NewType` of it. A formula pays `cost` for each use.
        """
        if code is None:
            return lambda code: self.rule(code, cost=cost)
        meaning = Meaning(code, cost)
        if meaning.name in (RESCALE, *self._meanings):
            raise InputError(f"{place_of(code)}: the name '{meaning.name}' is taken. Rename it.")
        self._meanings[meaning.name] = meaning
        return code

    def _contract(self, data: Path) -> list[str]:
        """Try every rule on the table at `data`, and return a line for each fault."""
        given = flatten(self._settings).items()
        changes = {name[len("data.") :]: value for name, value in given if name.startswith("data.")}
        settings = configure(TableSettings(), changes)
        return self._faults(read_training(data, settings), settings)

    def _faults(self, table: FormulaTable, settings: TableSettings) -> list[str]:
        if not self._meanings:
            return [f"Language '{self.name}' has no rules. Add one with @language.rule."]
        return rule_faults(self._meanings, table, settings.rescale)

    def _meanings_for(self, schema: FormulaSchema, run: str) -> dict[str, Meaning]:
        """Return the code of a run's rules, which must still be what they were."""
        for stored in schema.rules:
            if (meaning := self._meanings.get(stored.name)) is None:
                raise InputError(
                    f"Run '{run}' needs the rule '{stored.name}', which the language "
                    f"'{self.name}' now lacks."
                )
            if not meaning.matches(stored):
                raise InputError(
                    f"{place_of(meaning.code)}: the rule '{stored.name}' has changed since run "
                    f"'{run}' began. Restore it, or start a new run."
                )
        return {stored.name: self._meanings[stored.name] for stored in schema.rules}
