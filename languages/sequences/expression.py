"""Turn a trained program into an expression: plain data, in the data's own units."""

from typing import Any

import numpy as np

from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.sequences.rules import Affine, Windowed
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import FRAME, Window

Expression = dict[str, Any]
"""A rule with its arguments or its numbers, as `runtime.evaluate` runs it."""

_DIGITS = 4
_NEGLIGIBLE = 5e-4
"""A term that one deviation of its feature moves by less than this is left out."""


def expression_of(term: Term, schema: SeriesSchema, window: Window = FRAME) -> Expression:
    meaning = term.rule.meaning
    if isinstance(meaning, Affine):
        assert term.parameters is not None
        return _affine(meaning, term.parameters.astype(float), schema, window)
    node: Expression = {"rule": term.rule.name}
    if isinstance(meaning, Windowed):
        window = meaning.window
        node = {"rule": "window", "window": list(window)}
    return node | {"arguments": [expression_of(part, schema, window) for part in term.arguments]}


def _affine(affine: Affine, parameters: Any, schema: SeriesSchema, window: Window) -> Expression:
    rows = parameters.reshape(affine.kind.width, -1)
    standard, carried, bias = np.split(rows, [len(affine.columns), -1], axis=1)
    varies = np.less(schema.low, schema.high)[list(affine.columns)]
    standard = standard * (varies & (np.abs(standard) >= _NEGLIGIBLE))
    used = standard.any(axis=0)
    columns = np.array(affine.columns)[used]
    weights = _rounded(standard[:, used] * window.gain / np.take(schema.spread, columns))
    # The bias follows the rounded weights, or a feature far from zero would magnify their error.
    shift = 0 if window.statistic == "slope" else weights @ np.take(schema.mean, columns)
    return {
        "rule": "affine",
        "group": affine.group,
        "columns": columns.tolist(),
        "weights": weights.tolist(),
        "carried": _rounded(carried).tolist(),
        "bias": [round(value, _DIGITS - 1) for value in (bias[:, 0] - shift).tolist()],
    }


def _rounded(values: Any) -> Any:
    return np.array([float(f"{value:.{_DIGITS}g}") for value in values.flat]).reshape(values.shape)
