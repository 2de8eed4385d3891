"""The one text form of a sequence program, which parses back exactly.

    fold(if speed[1.5*"nose speed" + 0.2*acc - 3.0] >= 0 then gap[...] else gap[...])
    sum[walk: 1.5*(t1 - 3.2 cm); run: -0.4*(t1 - 2.0 cm)] where t1 = max(stride[20:45])

An affine map has its group's name, and one row for each class, with semicolons between them.
"""

import json
import re
from collections.abc import Sequence

from progsmith.languages.sequences.expression import Expression
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.windows import Window
from progsmith.languages.syntax import WORD

_RESERVED = re.compile(r"if|then|else|acc[0-9]*")
_TERMS_IN_OUTLINE = 2


def to_text(root: Expression, names: Sequence[str]) -> str:
    return " where ".join(filter(None, [_text(root, names), "; ".join(_definitions(root, names))]))


def to_lines(root: Expression, names: Sequence[str], width: int = 96) -> list[str]:
    """Return the same text, broken and indented to fit a width where it can."""
    lines = _lines(root, names, width)
    for at, definition in enumerate(_definitions(root, names)):
        lines[-1:] = [f"{lines[-1]};"] if at else [lines[-1], "where"]
        # A shape's points come last, so a comma with no quote after it is not in a name.
        lines += _filled(re.split(r'(?<=,) (?=[^"]*$)', definition), width)
    return lines


def to_outline(root: Expression, names: Sequence[str]) -> str:
    """Return the program without its weights and shapes."""

    def outline(node: Expression) -> str:
        if node["rule"] == "affine":
            return quoted(node["group"])
        if node["rule"] == "rescale":
            return outline(*node["arguments"])
        if node["rule"] != "sum":
            return _joined(node, [*map(outline, node["arguments"])])
        if not 0 < len(node["columns"]) <= _TERMS_IN_OUTLINE:
            return f"sum of {len(node['columns'])} terms"
        measures = (root["terms"][column] for column in node["columns"])
        return " + ".join(measure_text(measure, names, brief=True) for measure in measures)

    return outline(root)


def measure_text(term: Measure, names: Sequence[str], brief: bool = False) -> str:
    read, other = (quoted(names[column]) for column in (term.column, term.other))
    read = f"change({read})" if term.change else read
    if term.span:
        read += "[{}:{}]".format(*(f"{end:.12g}{'%' * term.percent}" for end in term.span))
    if term.match:
        shape = f"{'every' if term.dilated else 'step'} {term.step}, {list(term.shape)}"
        shape = f"shape of {len(term.shape) * term.step} frames" if brief else shape
        read = f"{term.match}({read}, {shape})"
        if term.statistic == "min":
            return read
    read += {
        "share": f" < {term.level!r}",
        "power": f", period {term.period:.12g}{'ms' * bool(term.milliseconds)}",
        "correlation": f", {other}",
    }.get(term.statistic, "")
    window = Window(term.statistic, "over", term.milliseconds)
    return f"{window.name if term.milliseconds else term.statistic}({read})"


def term_name(position: int) -> str:
    return f"t{position + 1}"


def accumulator_names(count: int) -> list[str]:
    return ["acc"] if count == 1 else [f"acc{position}" for position in range(count)]


def quoted(name: str) -> str:
    if re.fullmatch(WORD, name) and not _RESERVED.fullmatch(name):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def _definitions(root: Expression, names: Sequence[str]) -> list[str]:
    terms = enumerate(root.get("terms", []))
    return [f"{term_name(at)} = {measure_text(term, names)}" for at, term in terms]


def _text(node: Expression, names: Sequence[str]) -> str:
    if "arguments" in node:
        return _joined(node, [_text(argument, names) for argument in node["arguments"]])
    return f"{_head(node)}[{'; '.join(map(' '.join, _rows(node, names)))}]"


def _joined(node: Expression, parts: list[str]) -> str:
    if node["rule"] == "if":
        return "if {} >= 0 then {} else {}".format(*parts)
    return f"{_head(node)}({', '.join(parts)})"


def _lines(node: Expression, names: Sequence[str], width: int) -> list[str]:
    flat = _text(node, names)
    if len(flat) <= width:
        return [flat]
    if "arguments" not in node:
        hanging = 2 * ("labels" in node)
        lines = [f"{_head(node)}["]
        for row in _rows(node, names):
            lines += _filled(row, width, hanging)
            lines[-1] += ";"
        return [*lines[:-1], lines[-1][:-1] + "]"]
    parts = [[f"  {line}" for line in _lines(a, names, width - 2)] for a in node["arguments"]]
    if node["rule"] == "if":
        test, then, otherwise = parts
        return ["if", *test[:-1], f"{test[-1]} >= 0", "then", *then, "else", *otherwise]
    for part in parts:
        part[-1] += ")" if part is parts[-1] else ","
    return [f"{_head(node)}(", *(line for part in parts for line in part)]


def _filled(parts: Sequence[str], width: int, hanging: int = 4) -> list[str]:
    lines = [f"  {parts[0]}"]
    for part in parts[1:]:
        fits = len(lines[-1]) + len(part) + 2 <= width
        lines[-1:] = [f"{lines[-1]} {part}"] if fits else [lines[-1], f"  {' ' * hanging}{part}"]
    return lines


def _head(node: Expression) -> str:
    if node["rule"] == "affine":
        return quoted(node["group"])
    if node["rule"] == "rescale":
        return "rescale[{!r}, {!r}]".format(*node["rescale"])
    return Window(*node["window"]).name if node["rule"] == "window" else str(node["rule"])


def _rows(node: Expression, names: Sequence[str]) -> list[list[str]]:
    rows = []
    for at, bias in enumerate(node["bias"]):
        pairs = _products(node, at, names)
        if bias or not pairs or "thresholds" not in node:
            pairs.append((bias, ""))
        row = [f"{'-' if w < 0 else '+'} {abs(w)!r}{factor}" for w, factor in pairs]
        sign, first = row[0].split(" ", 1)
        label = f"{quoted(node['labels'][at])}: " if "labels" in node else ""
        rows.append([label + sign.strip("+") + first, *row[1:]])
    return rows


def _products(node: Expression, row: int, names: Sequence[str]) -> list[tuple[float, str]]:
    weights, carried = node["weights"][row], node["carried"][row]
    read = [term_name(c) if node["rule"] == "sum" else quoted(names[c]) for c in node["columns"]]
    pairs = list(zip(weights, read, strict=True))
    if "thresholds" in node:
        limits = zip(pairs, node["thresholds"][row], node["units"], strict=True)
        pairs = [(w, _less(name, limit, unit)) for (w, name), limit, unit in limits if w]
    pairs += zip(carried, accumulator_names(len(carried)), strict=True)
    return [(weight, f"*{factor}") for weight, factor in pairs]


def _less(name: str, threshold: float, unit: str) -> str:
    amount = f"{abs(threshold)!r} {quoted(unit)}" if unit else repr(abs(threshold))
    return f"({name} {'+' if threshold < 0 else '-'} {amount})"
