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
from progsmith.languages.sequences.terms.measures import DISTANCES, MATCHES, STATISTICS, Measure
from progsmith.languages.sequences.text import accumulator_names, term_name
from progsmith.languages.sequences.windows import Window
from progsmith.languages.syntax import Node, error_at

_RESCALE = re.compile(r"\[\s*{0}\s*,\s*{0}\s*]".format(r"(-?\d+\.?\d*(?:e[-+]?\d{1,2})?)"))
_LONGEST_PERIOD = 10**6
_Factor = int | str
"""A column, the name of an accumulator, or "" for the bias."""


def parse(text: str, schema: SeriesSchema) -> Expression:
    node, definitions = syntax.parse(text)
    kind = Kind("series" if schema.per_frame else "sequence", schema.width)
    root = _expression(node, kind, schema)
    terms = [_definition(at, *tree.children, schema=schema) for at, tree in enumerate(definitions)]
    sums = (leaf for leaf, _ in leaves(root) if leaf["rule"] == "sum")
    last = max((column for leaf in sums for column in leaf["columns"]), default=-1)
    if last >= len(terms):
        raise InputError(f"Program: {term_name(last)} is not defined after 'where'")
    return root | ({"terms": terms} if terms else {})


def _expression(node: Node, kind: Kind, schema: SeriesSchema) -> Expression:
    if node.name == "rescale" and len(node.arguments) == 1:
        if not (numbers := _RESCALE.fullmatch(node.detail)):
            raise error_at(node.start, "'rescale' takes a factor and an offset in square brackets")
        part = _expression(node.arguments[0], kind, schema)
        return {"rule": "rescale", "rescale": [*map(float, numbers.groups())], "arguments": [part]}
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
    for label, wanted in zip(labels, classes or [""], strict=True):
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


def _definition(position: int, label: Any, tree: Any, *, schema: SeriesSchema) -> Measure:
    if label != term_name(position):
        raise error_at(label.start_pos, f"expected {term_name(position)}, not {label}")
    term, name = _term(tree, schema), tree.children[0]
    if not term.statistic and term.match not in DISTANCES:
        raise error_at(name.start_pos, f"'{name}' is not a term until a statistic is taken of it")
    return term._replace(statistic=term.statistic or "min")


def _term(tree: Any, schema: SeriesSchema) -> Measure:
    """Read a feature, and then what is made of it in turn: its change, a match, a statistic."""
    name, inner, *more = tree.children
    if inner is None:
        return Measure("", _column(name, schema))
    term, statistic = _term(inner, schema), str(name)
    span, option, level = (list[Any](part.children if part else ()) for part in more)
    if "_over_" in name:
        statistic, _, milliseconds = Window.parse(name)
        term = term._replace(milliseconds=milliseconds)
    elif name not in (known := (*STATISTICS, *MATCHES, "where", "change")):
        raise error_at(name.start_pos, f"'{name}' is not a term. {suggest(name, known)}")
    ends = tuple(_number(token) for token in span if token != "%")
    term = term._replace(span=ends, percent="%" in span, level=_number(*level) if level else 0.0)
    word, *numbers = option or [None]
    made: dict[str, Any]
    if statistic in MATCHES and word in ("step", "every") and numbers[1:] and numbers[1] != "ms":
        step, *shape = map(_number, numbers)
        if step < 1 or step % 1:
            raise error_at(numbers[0].start_pos, "a step is a whole number of frames")
        made = {
            "match": statistic,
            "shape": (*shape,),
            "step": int(step),
            "dilated": word == "every",
        }
    elif statistic == "power" and word == "period" and numbers:
        made, is_timed = {"period": _number(numbers[0])}, numbers[1:] == ["ms"]
        if not 2 <= _number(numbers[0]) <= _LONGEST_PERIOD or is_timed != bool(term.milliseconds):
            raise error_at(word.start_pos, "a period is 2 frames or more, or under a window in ms")
    elif statistic == "correlation" and word and not numbers:
        made = {"other": _column(word, schema)}
    elif word or statistic in (*MATCHES, "power", "correlation"):
        raise error_at(name.start_pos, f"'{name}' cannot take these arguments")
    else:
        made = {"change": True} if statistic == "change" else {}
    is_signal = statistic in (*MATCHES, "change")
    of_match = ("where", "share", "max" if term.match == "swing" else "min")
    faults = (
        term.statistic or (statistic == "change" and term.change),
        bool(level) != (statistic == "share"),
        ends and (is_signal or term.match or term.milliseconds or min(ends) < 0),
        (statistic not in of_match or term.milliseconds) if term.match else statistic == "where",
    )
    if any(faults):
        raise error_at(name.start_pos, f"'{name}' cannot take these arguments")
    return term._replace(statistic="" if is_signal else statistic, **made)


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
