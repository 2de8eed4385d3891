"""What a program measures in a series, and how far each measurement swayed its decision."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from progsmith.common.arrays import Floats
from progsmith.languages.sequences.expression import Expression, leaves, unit_of
from progsmith.languages.sequences.metrics import one_for_each_class
from progsmith.languages.sequences.runtime import Inputs, evaluate, summarise, winners
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.words import term_in_words
from progsmith.languages.sequences.text import measure_text, quoted, term_name
from progsmith.languages.sequences.windows import FRAME, Window


@dataclass(frozen=True)
class Measurement:
    """One distinct measurement: a named term, or a feature under a window or a fold."""

    name: str
    text: str
    words: str
    unit: str
    column: int
    """Among the program's named terms, or else among the features."""
    source: Measure | Window | None
    """A fold has none."""

    def values(self, inputs: Inputs) -> Floats | None:
        """Return one for each example. What a fold makes of a feature is no single number."""
        if isinstance(self.source, Window):
            frames = inputs.frames[..., [self.column]]
            return summarise(frames, inputs.lengths, inputs.at, *self.source)[:, 0, 0]
        return inputs.terms[:, self.column] if self.source else None


def measurements(root: Expression, schema: SeriesSchema) -> list[Measurement]:
    found = {
        _measurement(root, leaf, above, column, schema): None
        for leaf, above in leaves(root)
        for column in leaf["columns"]
    }
    return sorted(found, key=lambda m: m.column if isinstance(m.source, Measure) else np.inf)


def explained(root: Expression, schema: SeriesSchema, inputs: Inputs) -> list[list[dict[str, Any]]]:
    """Return, for each example, each term's value and its part in the decision.

    A term's `evidence` is how far the winner's lead over the runner-up falls without it. For a
    plain sum, these add up to that lead. For a number, it is how far the number falls.
    """
    logits = evaluate(root, inputs)[:, 0]
    rows, first = np.arange(len(logits)), winners(logits) | bool(schema.target)
    rivals = one_for_each_class(logits)
    rivals[rows, first] = -np.inf
    second = rivals.argmax(axis=1)

    def lead(program: Expression) -> Floats:
        scores = one_for_each_class(evaluate(program, inputs)[:, 0])
        return np.asarray(scores[rows, first] - scores[rows, second])

    terms, whole = measurements(root, schema), lead(root)
    evidence = [whole - lead(_without(term, root, schema)) for term in terms]
    total = np.abs(evidence).sum(axis=0)
    values = [term.values(inputs) for term in terms]
    return [
        [
            {
                "name": term.name,
                "term": term.text,
                "in_words": term.words or None,
                "value": None if value is None else float(value[row]),
                "unit": term.unit,
                "evidence": float(part[row]),
                "share": float(part[row] / (total[row] or 1)),
            }
            for term, value, part in zip(terms, values, evidence, strict=True)
        ]
        for row in rows
    ]


def _measurement(
    root: Expression, leaf: Expression, above: Expression, column: int, schema: SeriesSchema
) -> Measurement:
    if leaf["rule"] == "sum":
        measure = root["terms"][column]
        text = measure_text(measure, schema.names, brief=True)
        words = term_in_words(measure, schema.names.__getitem__)
        return Measurement(
            term_name(column), text, words, unit_of(measure, schema), column, measure
        )
    window = None if above["rule"] == "fold" else Window(*above.get("window", FRAME))
    text = f"{window.name if window else 'fold'}({quoted(schema.names[column])})"
    return Measurement(text, text, "", schema.unit(column, _is_slope(window)), column, window)


def _without(term: Measurement, root: Expression, schema: SeriesSchema) -> Expression:
    """Hold a term at its threshold or, where it has none, at its feature's mean."""
    program = copy.deepcopy(root)
    for leaf, above in leaves(program):
        reads_column = term.column in leaf["columns"]
        if reads_column and term == _measurement(root, leaf, above, term.column, schema):
            at = leaf["columns"].index(term.column)
            is_centred = "thresholds" in leaf or _is_slope(term.source)
            for row, weights in enumerate(leaf["weights"]):
                leaf["bias"][row] += 0 if is_centred else weights[at] * schema.mean[term.column]
                weights[at] = 0
    return program


def _is_slope(source: Measure | Window | None) -> bool:
    return source is not None and source.statistic == "slope"
