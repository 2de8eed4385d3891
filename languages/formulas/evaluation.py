"""Run a printed formula. Every stored score and every prediction comes from here."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from progsmith.common.arrays import Floats
from progsmith.languages.formulas.meaning import Meaning
from progsmith.languages.formulas.schema import FormulaSchema
from progsmith.languages.formulas.text import RESCALE, Formula


def evaluate(
    formula: Formula,
    schema: FormulaSchema,
    meanings: Mapping[str, Meaning],
    columns: Mapping[str, Floats],
    count: int,
) -> Floats:
    """Return the formula's value for each of `count` rows."""

    def value(part: Formula) -> Tensor:
        if part.name in schema.leaves:
            factor, origin = part.constants + (1, 0)[len(part.constants) :]
            return torch.from_numpy((columns[schema.leaves[part.name]] - origin) * factor)
        arguments = [value(argument) for argument in part.arguments]
        if part.name == RESCALE:
            return part.constants[0] * arguments[0] + part.constants[1]
        constants = torch.from_numpy(np.array(part.constants, float))
        return meanings[part.name].on_rows(count, constants, arguments)

    with torch.no_grad():
        return value(formula).numpy()


def r_squared(predicted: Floats, truth: Floats) -> float:
    """Return the share of the variance that is explained, or NaN if there is no finite one."""
    with np.errstate(all="ignore"):
        score = 1 - np.square(predicted - truth).mean() / truth.var()
    return float(score if np.isfinite(score) else np.nan)


def best_line(values: Floats, truth: Floats) -> tuple[float, float]:
    """Return the slope and the offset that take `values` closest to `truth`."""
    count = len(values)
    mean = values.sum() / count
    centred = values - mean
    squares = centred @ centred
    is_constant = squares <= 1e-18 * count * mean**2  # Whatever varies is rounding.
    slope = 0.0 if is_constant else centred @ truth / squares
    return float(slope), float(truth.sum() / count - slope * mean)
