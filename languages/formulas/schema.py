"""What a run keeps of its table and its rules. It is enough to show the run without their code."""

import json
import keyword
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.formulas.table import FormulaTable
from progsmith.languages.formulas.text import RESCALE

NUMBER = "Tensor"
"""The type of a column, and of a whole formula."""

_NEAR_ONE = 30
"""A column is left as it is, if its typical size is within this factor of 1."""
_FAR = 1000
"""A column is measured from its least value, if it lies this many times its range from zero."""


@dataclass(frozen=True)
class Signature:
    name: str
    arguments: list[str]
    result: str
    cost: float
    size: int
    """The number of its constants."""
    algebra: str | None
    """Its body, if that is one expression. `_0`, `_1` and so on are arguments, then constants."""
    probe: list[float | None]
    """Its values on fixed inputs, by which to tell that its code has changed."""


@dataclass(frozen=True)
class FormulaSchema:
    target: str
    factors: dict[str, float]
    """Each feature, with the power of ten that brings it near 1."""
    rules: list[Signature]
    origins: dict[str, float] = field(default_factory=dict)
    """What is first subtracted from a feature that lies far from zero, such as a clock."""

    @classmethod
    def of(cls, table: FormulaTable, rules: Sequence[Signature], rescale: bool) -> "FormulaSchema":
        if not rescale:
            return cls(table.target, dict.fromkeys(table.features, 1.0), list(rules))
        features = table.features.items()
        origins = {name: float(v.min()) for name, v in features if _is_far_from_zero(v)}
        factors = {name: _factor(v - origins.get(name, 0)) for name, v in features}
        return cls(table.target, factors, list(rules), origins)

    @classmethod
    def decode(cls, record: Mapping[str, Any]) -> "FormulaSchema":
        return cls(**{**record, "rules": [Signature(**rule) for rule in record["rules"]]})

    @cached_property
    def leaves(self) -> dict[str, str]:
        """The features, by their spelling in a program. Any but a plain name is in quotes."""
        taken = {RESCALE, *keyword.kwlist, *(rule.name for rule in self.rules)}

        def spelt(name: str) -> str:
            plain = name.isidentifier() and name not in taken
            return name if plain else json.dumps(name, ensure_ascii=False)

        return {spelt(name): name for name in self.factors}

    def matrix(self, table: FormulaTable) -> Floats:
        """Return features x rows, as the rules see them."""
        moved = {name: table.features[name] - self.origins.get(name, 0) for name in self.factors}
        return np.array([moved[name] * by for name, by in self.factors.items()])

    def constants(self, feature: str) -> tuple[float, ...]:
        """Return what a formula stores with a feature: nothing, a factor, or that and an origin."""
        factor = self.factors[feature]
        if feature in self.origins:
            return factor, self.origins[feature]
        return () if factor == 1 else (factor,)


def _is_far_from_zero(values: Floats) -> bool:
    return bool(np.abs(values).min() > _FAR * np.ptp(values))


def _factor(values: Floats) -> float:
    size = float(np.abs(values).mean())
    return 1.0 if 1 / _NEAR_ONE < size < _NEAR_ONE else float(f"1e{-round(math.log10(size))}")
