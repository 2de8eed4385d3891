"""Turn a trained program into an expression: plain data, in the data's own units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.differentiable.grammar import Term
from progsmith.languages.sequences.rules import Affine, Terms, Windowed
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.fitting import rounded
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.offer import Offer
from progsmith.languages.sequences.windows import FRAME, Window

Expression = dict[str, Any]
"""A rule with its arguments or its numbers, as `runtime.evaluate` runs it.

The root of a program that has terms lists them under `terms`.
"""

_DIGITS, _TERM_DIGITS = 4, 3
_NEGLIGIBLE = 5e-4
"""A term that one deviation of its feature moves by less than this is left out."""


@dataclass(frozen=True)
class Notation:
    schema: SeriesSchema
    thresholds: bool = False
    """Whether to name each class's row, and to give a lone feature a threshold for its bias."""
    offer: Offer | None = None

    def expression(self, program: Term) -> Expression:
        """Return it with every offered term listed, as `Sequences.terms` has them."""
        root, meaning, offer = self._node(program, FRAME), program.rule.meaning, self.offer
        if self.schema.target and offer and isinstance(meaning, Terms):
            root = self._amount(offer, offer.weights(meaning.leaf, np.asarray(program.parameters)))
        elif self.schema.target:
            mean, spread = self.schema.target
            root = {
                "rule": "rescale",
                "rescale": rounded([spread, mean], spread / 10),
                "arguments": [root],
            }
        elif root["rule"] == "sum":
            root.setdefault("labels", [str(self.schema.classes[-1])])
        return root | ({"terms": list(offer.measures)} if offer else {})

    def _node(self, term: Term, window: Window) -> Expression:
        meaning, offer = term.rule.meaning, self.offer
        assert term.parameters is not None
        parameters = term.parameters.astype(float)
        if isinstance(meaning, Affine):
            return self._affine(meaning, parameters, window)
        if offer and isinstance(meaning, Terms):
            return self._sum(offer, offer.weights(meaning.leaf, parameters))
        node: Expression = {"rule": term.rule.name}
        if isinstance(meaning, Windowed):
            window = meaning.window
            node = {"rule": "window", "window": list(window)}
        return node | {"arguments": [self._node(part, window) for part in term.arguments]}

    def _affine(self, affine: Affine, parameters: Floats, window: Window) -> Expression:
        schema, is_slope = self.schema, window.statistic == "slope"
        rows = parameters.reshape(affine.kind.width, -1)
        standard, carried, bias = np.split(rows, [len(affine.columns), -1], axis=1)
        varies = np.less(schema.low, schema.high)[list(affine.columns)]
        standard = standard * (varies & (np.abs(standard) >= _NEGLIGIBLE))
        used = standard.any(axis=0)
        columns, standard = np.array(affine.columns)[used], standard[:, used]
        mean = np.take(schema.mean, columns) * (not is_slope)
        spread = np.take(schema.spread, columns)
        weights = _rounded(standard * window.gain / spread, _DIGITS)
        node = {
            "rule": "affine",
            "group": affine.group,
            "columns": columns.tolist(),
            "weights": weights.tolist(),
            "carried": _rounded(carried, _DIGITS).tolist(),
            # After the rounded weights, or a feature far from zero would magnify their error.
            "bias": [round(value, _DIGITS - 1) for value in (bias[:, 0] - weights @ mean).tolist()],
        }
        if self.thresholds and len(columns) == 1 and not affine.kind.carried:
            node |= _as_thresholds(standard, bias[:, 0], mean, spread / window.gain, _DIGITS)
            node["units"] = [schema.unit(columns[0], is_slope)]
        return node | (self._labels(len(rows)) if self.thresholds else {})

    def _amount(self, offer: Offer, rows: Floats) -> Expression:
        """Return a sum in the target's own units: its mean, and each term's part beyond its own."""
        mean, spread = self.schema.target
        node = self._sum(offer, rows * np.append(np.ones(rows.shape[1] - 1), 0), spread)
        return node | {"bias": rounded([mean + spread * rows[0, -1]], spread / 10)}

    def _sum(self, offer: Offer, rows: Floats, scale: float = 1.0) -> Expression:
        standard = rows[:, :-1] * (
            np.isfinite(offer.spread) & (np.abs(rows[:, :-1]) >= _NEGLIGIBLE)
        )
        columns = np.flatnonzero(used := standard.any(axis=0))
        mean, spread = offer.mean[columns], offer.spread[columns]
        return {
            "rule": "sum",
            "columns": columns.tolist(),
            "carried": [[] for _ in rows],
            "units": [unit_of(offer.measures[column], self.schema) for column in columns.tolist()],
            **_as_thresholds(scale * standard[:, used], rows[:, -1], mean, spread, _TERM_DIGITS),
            **self._labels(len(rows)),
        }

    def _labels(self, width: int) -> Expression:
        return {"labels": [*map(str, self.schema.classes)]} if width > 1 else {}


def unit_of(measure: Measure, schema: SeriesSchema) -> str:
    if measure.statistic in ("share", "correlation", "where") or measure.match == "z_distance":
        return "frames" * (measure.statistic == "where")
    return schema.unit(measure.column, measure.change + (measure.statistic == "slope"))


def leaves(node: Expression, above: Expression | None = None) -> Iterator[tuple[Expression, Any]]:
    """Yield each sum and each affine map, with the window or fold that it reads through."""
    if "arguments" not in node:
        yield node, above
    for argument in node.get("arguments", ()):
        yield from leaves(argument, node if node["rule"] in ("window", "fold", "map") else above)


def drop_unread_terms(root: Expression) -> None:
    sums = [leaf for leaf, _ in leaves(root) if leaf["rule"] == "sum"]
    read = sorted({column for leaf in sums for column in leaf["columns"]})
    terms = root.pop("terms", [])
    for leaf in sums:
        leaf["columns"] = [*map(read.index, leaf["columns"])]
    if read:
        root["terms"] = [terms[column] for column in read]


def _as_thresholds(
    standard: Floats, bias: Floats, mean: Floats, spread: Floats, digits: int
) -> Expression:
    """Move each row's bias into its thresholds, each by the same number of deviations."""
    total = np.abs(standard).sum(axis=1)
    shift = np.sign(standard) * (bias / np.where(total, total, 1))[:, None]
    places = [digits - 1 - math.floor(math.log10(deviation)) for deviation in spread]
    thresholds = ((mean - shift * spread) * (standard != 0)).tolist()
    return {
        "weights": _rounded(standard / spread, digits).tolist(),
        "thresholds": [[*map(round, row, places)] for row in thresholds],
        "bias": [round(value, digits) for value in np.where(total, 0, bias).tolist()],
    }


def _rounded(values: Floats, digits: int) -> Floats:
    return np.array([float(f"{value:.{digits}g}") for value in values.flat]).reshape(values.shape)
