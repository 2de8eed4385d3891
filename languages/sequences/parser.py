"""Make an expression of a sequence program's text, and check its types and its names."""

import json
import math
import re
from typing import Any

from progsmith.common.errors import InputError, suggest
from progsmith.languages import syntax
from progsmith.languages.sequences.expression import Expression, leaves
from progsmith.languages.sequences.rules import Kind
from progsmith.languages.sequences.runtime import OPERATORS
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.measures import DISTANCES, STATISTICS, Measure
from progsmith.languages.sequences.text import accumulator_names, term_name
from progsmith.languages.sequences.windows import Window, WindowTerm
from progsmith.languages.syntax import Node, error_at

_Factor = int | str
"""A column, the name of an accumulator, or "" for the bias."""


def parse(text: str, schema: SeriesSchema) -> Expression:
    node, definitions = syntax.parse(text)
    kind = Kind("series" if schema.per_frame else "sequence", schema.width)
    root = _expression(node, kind, schema)
    terms = [list(_term(at, *tree.children, schema=schema)) for at, tree in enumerate(definitions)]
    sums = (leaf for leaf, _ in leaves(root) if leaf["rule"] == "sum")
    last = max((column for leaf in sums for column in leaf["columns"]), default=-1)
    if last >= len(terms):
        raise InputError(f"Program: {term_name(last)} is not defined after 'where'")
    return root | ({"terms": terms} if terms else {})


def _expression(node: Node, kind: Kind, schema: SeriesSchema) -> Expression:
    if node.detail and not node.arguments:
        if kind.reads == "frame":
            group = _unquoted(node.name, node.start)
            return {"rule": "affine", "group": group} | _affine(node, kind, schema)
        if kind.reads == "sequence" and node.name == "sum":
            return {"rule": "sum"} | _affine(node, kind, schema)
    rule, kinds = _rule(node, kind)
    if node.detail or len(node.arguments) != len(kinds):
        raise error_at(node.start, f"'{node.name}' takes {len(kinds)} in round brackets")
    parts = zip(node.arguments, kinds, strict=True)
    return rule | {"arguments": [_expression(*part, schema) for part in parts]}


def _rule(node: Node, kind: Kind) -> tuple[Expression, list[Kind]]:
    """Return a node's rule, and the types of its arguments."""
    name, frame = node.name, Kind("frame", kind.width)
    if node.is_conditional:
        return {"rule": "if"}, [kind._replace(width=1), kind, kind]
    if name in OPERATORS:
        return {"rule": name}, [kind] * OPERATORS[name][0]
    if kind.reads == "series" and name in ("map", "map_prefixes"):
        return {"rule": name}, [frame if name == "map" else Kind("sequence", kind.width)]
    if kind.reads == "sequence" and name == "fold":
        return {"rule": name}, [frame._replace(carried=kind.width)]
    if kind.reads == "sequence" and node.arguments:
        return {"rule": "window", "window": list(Window.parse(name))}, [frame]
    raise error_at(node.start, f"'{name}' is not a rule on a {kind.reads}")


def _affine(node: Node, kind: Kind, schema: SeriesSchema) -> Expression:
    trees, classes = syntax.rows_of(node), [*map(str, schema.classes[-kind.width :])]
    if len(trees) != kind.width:
        raise error_at(node.start, f"expected {kind.width} rows, not {len(trees)}")
    labels = [tree.children[0] for tree in trees]
    for label, wanted in zip(labels, classes, strict=True):
        if any(labels) and not (label and _name(label) == wanted):
            raise error_at(
                label.start_pos if label else node.start, f"expected the class '{wanted}'"
            )
    units: dict[_Factor, str] = {}
    rows = [_row(tree.children[1:], kind, schema, units) for tree in trees]
    columns = list(dict.fromkeys(key for row in rows for key in row if isinstance(key, int)))
    columns = sorted(columns) if kind.reads == "sequence" else columns

    def table(keys: list[int] | list[str], part: int = 0) -> list[list[float]]:
        return [[row.get(key, (0.0, 0.0))[part] for key in keys] for row in rows]

    affine: Expression = {
        "columns": columns,
        "weights": table(columns),
        "carried": table(accumulator_names(kind.carried)),
        "bias": [bias for (bias,) in table([""])],
    }
    if units or kind.reads == "sequence":
        affine |= {"thresholds": table(columns, 1), "units": [units.get(c, "") for c in columns]}
    return affine | ({"labels": classes} if any(labels) else {})


def _row(
    products: list[Any], kind: Kind, schema: SeriesSchema, units: dict[_Factor, str]
) -> dict[_Factor, tuple[float, float]]:
    """Return each factor's weight and threshold, and add its unit to `units`."""
    found: dict[_Factor, tuple[float, float]] = {}
    for product in products:
        tokens: list[Any] = [*product.children, None, None, None]
        weight, name, offset, unit = tokens[:4]
        factor: _Factor
        if name is None or (name in accumulator_names(kind.carried) and not offset):
            factor = str(name or "")
        else:
            factor = _term_column(name) if kind.reads == "sequence" else _column(name, schema)
        threshold = 0.0 - _number(offset) if offset else 0.0
        if offset:
            units[factor] = _name(unit) if unit else ""
        before, other_threshold = found.get(factor, (0.0, threshold))
        if other_threshold != threshold:
            raise error_at(name.start_pos, "one row gives a feature or a term two thresholds")
        found[factor] = before + _number(weight), threshold
    return found


def _term(
    position: int, label: Any, name: Any, feature: Any, more: Any, *, schema: SeriesSchema
) -> Measure | WindowTerm:
    """Read a definition. After its feature, there may be a span, a shape or a limit."""
    if label != term_name(position):
        raise error_at(label.start_pos, f"expected {term_name(position)}, not {label}")
    column, change = _column(feature.children[-1], schema), len(feature.children) > 1
    form, tokens = (more.data, more.children) if more else (None, [])
    numbers = [_number(token) for token in tokens if token != "%"]
    if "_over_" in name:
        window = Window.parse(name)
        if not change and form == ("limit" if window.statistic == "share" else None):
            return WindowTerm(window.statistic, window.milliseconds, column, *numbers)
    elif name not in (known := STATISTICS + DISTANCES):
        raise error_at(name.start_pos, f"'{name}' is not a term. {suggest(name, known)}")
    elif name in DISTANCES and form == "shape":
        step, *shape = numbers
        if step < 1 or step % 1:
            raise error_at(tokens[0].start_pos, "a step is a whole number of frames")
        return Measure(str(name), column, change, step=int(step), shape=tuple(shape))
    elif name in STATISTICS and form in (None, "span") and min(numbers, default=0) >= 0:
        return Measure(str(name), column, change, tuple(numbers), percent="%" in tokens)
    raise error_at(name.start_pos, f"'{name}' cannot take these arguments")


def _column(token: Any, schema: SeriesSchema) -> int:
    if (name := _name(token)) not in schema.names:
        hint = suggest(name, schema.names)
        raise error_at(token.start_pos, f"no feature is named '{name}'. {hint}")
    return schema.names.index(name)


def _term_column(token: Any) -> int:
    if not re.fullmatch(r"t[1-9][0-9]{0,5}", token):
        raise error_at(token.start_pos, f"expected a term such as t1, not {token}")
    return int(token[1:]) - 1


def _name(token: Any) -> str:
    return _unquoted(str(token), token.start_pos)


def _unquoted(name: str, position: int) -> str:
    try:
        return str(json.loads(name)) if name.startswith('"') else name
    except ValueError:
        raise error_at(position, f"expected a name, not {name}") from None


def _number(token: Any) -> float:
    if not math.isfinite(number := float("".join(token.split()))):
        raise error_at(token.start_pos, f"expected a number, not {token}")
    return number
