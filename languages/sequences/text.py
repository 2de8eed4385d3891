"""The one text form of a sequence program, which parses back exactly.

    fold(if speed[1.5*"nose speed" + 0.2*acc - 3.0] >= 0 then gap[...] else gap[...])

An affine map has its group's name, and one sum for each class, with semicolons between them.
"""

import json
import math
import re
from collections.abc import Sequence

from progsmith.common.errors import InputError, suggest
from progsmith.languages.sequences.expression import Expression
from progsmith.languages.sequences.rules import Kind
from progsmith.languages.sequences.runtime import OPERATORS
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import Window

_WORD = r"[A-Za-z_][A-Za-z0-9_]*"
_NUMBER = r"[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(rf'{_NUMBER}|{_WORD}|"(?:[^"\\]|\\.)*"|>=|\S')
_RESERVED = re.compile(r"if|then|else|acc[0-9]*")
_MAX_DEPTH = 100


def to_text(node: Expression, names: Sequence[str] | None) -> str:
    """Without the features' names, give an outline, with no numbers."""
    if node["rule"] == "affine":
        if names is None:
            return _quoted(node["group"])
        return f"{_quoted(node['group'])}[{'; '.join(map(' '.join, _terms(node, names)))}]"
    parts = [to_text(argument, names) for argument in node["arguments"]]
    if node["rule"] == "if":
        return "if {} >= 0 then {} else {}".format(*parts)
    return f"{_head(node)}({', '.join(parts)})"


def to_lines(node: Expression, names: Sequence[str], width: int = 96) -> list[str]:
    """Return the same text, broken and indented to fit a width where it can."""
    flat = to_text(node, names)
    if len(flat) <= width:
        return [flat]
    if node["rule"] == "affine":
        lines = [f"{_quoted(node['group'])}["]
        for row in _terms(node, names):
            lines.append(f"  {row[0]}")
            for term in row[1:]:
                fits = len(lines[-1]) + len(term) + 2 <= width
                lines[-1:] = [f"{lines[-1]} {term}"] if fits else [lines[-1], f"  {term}"]
            lines[-1] += ";"
        return [*lines[:-1], lines[-1][:-1] + "]"]
    parts = [[f"  {line}" for line in to_lines(a, names, width - 2)] for a in node["arguments"]]
    if node["rule"] == "if":
        test, then, otherwise = parts
        return ["if", *test[:-1], f"{test[-1]} >= 0", "then", *then, "else", *otherwise]
    for part in parts:
        part[-1] += ")" if part is parts[-1] else ","
    return [f"{_head(node)}(", *(line for part in parts for line in part)]


def parse(text: str, schema: SeriesSchema) -> Expression:
    """Read a program, and check its types and its names against the schema."""
    parser = _Parser(text, schema)
    node = parser.expression(Kind("series" if schema.per_frame else "sequence", schema.width), 0)
    parser.expect("")
    return node


def _head(node: Expression) -> str:
    return Window(*node["window"]).name if node["rule"] == "window" else str(node["rule"])


def _quoted(name: str) -> str:
    if re.fullmatch(_WORD, name) and not _RESERVED.fullmatch(name):
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


def _accumulators(count: int) -> list[str]:
    return ["acc"] if count == 1 else [f"acc{position}" for position in range(count)]


def _terms(node: Expression, names: Sequence[str]) -> list[list[str]]:
    factors = [_quoted(names[column]) for column in node["columns"]]
    factors += _accumulators(len(node["carried"][0]))
    rows = []
    for weights, carried, bias in zip(node["weights"], node["carried"], node["bias"], strict=True):
        pairs = [(w, f"*{name}") for w, name in zip(weights + carried, factors, strict=True)]
        row = [f"{'-' if w < 0 else '+'} {abs(w)!r}{factor}" for w, factor in [*pairs, (bias, "")]]
        sign, first = row[0].split(" ", 1)
        rows.append([sign.strip("+") + first, *row[1:]])
    return rows


class _Parser:
    def __init__(self, text: str, schema: SeriesSchema) -> None:
        self.schema = schema
        self.tokens = [(match[0], match.start()) for match in _TOKEN.finditer(text)]
        self.tokens.append(("", len(text)))
        self.at = 0

    def error(self, cause: str, back: int = 0) -> InputError:
        return InputError(f"Program, character {self.tokens[self.at - back][1] + 1}: {cause}")

    @property
    def token(self) -> str:
        return self.tokens[self.at][0]

    def accept(self, token: str) -> bool:
        found = self.token == token
        if found and token:
            self.at += 1
        return found

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.error(f"expected {token or 'the end'}, not {self.token or 'the end'}")

    def name(self) -> str:
        name = self.token
        try:
            name = name if re.fullmatch(_WORD, name) else json.loads(name)
        except ValueError:
            raise self.error(f"expected a name, not {name or 'the end'}") from None
        if not isinstance(name, str):
            raise self.error(f"expected a name, not {self.token}")
        self.at += 1
        return name

    def expression(self, kind: Kind, depth: int) -> Expression:
        if depth > _MAX_DEPTH:
            raise self.error("nested too deeply")
        if self.accept("if"):
            parts = [self.expression(kind._replace(width=1), depth + 1)]
            for words in ((">=", "0", "then"), ("else",)):
                for word in words:
                    self.expect(word)
                parts.append(self.expression(kind, depth + 1))
            return {"rule": "if", "arguments": parts}
        name = self.name()
        if kind.reads == "frame" and self.accept("["):
            return self.affine(name, kind)
        node, kinds = self.rule(name, kind)
        parts = []
        for part in kinds:
            self.expect("," if parts else "(")
            parts.append(self.expression(part, depth + 1))
        self.expect(")")
        return node | {"arguments": parts}

    def rule(self, name: str, kind: Kind) -> tuple[Expression, list[Kind]]:
        """Return the node for a rule's name, and the types of its arguments."""
        frame = Kind("frame", kind.width)
        if name in OPERATORS:
            return {"rule": name}, [kind] * OPERATORS[name][0]
        if kind.reads == "series" and name in ("map", "map_prefixes"):
            return {"rule": name}, [frame if name == "map" else Kind("sequence", kind.width)]
        if kind.reads == "sequence" and name == "fold":
            return {"rule": name}, [frame._replace(carried=kind.width)]
        if kind.reads == "sequence" and self.token == "(":
            return {"rule": "window", "window": list(Window.parse(name))}, [frame]
        raise self.error(f"'{name}' is not a rule on a {kind.reads}", back=1)

    def affine(self, group: str, kind: Kind) -> Expression:
        accumulators = _accumulators(kind.carried)
        rows = []
        for row in range(kind.width):
            rows.append(self.sum(accumulators))
            self.expect(";" if row < kind.width - 1 else "]")
        columns = list(dict.fromkeys(key for row in rows for key in row if isinstance(key, int)))
        return {
            "rule": "affine",
            "group": group,
            "columns": columns,
            "weights": [[row.get(column, 0.0) for column in columns] for row in rows],
            "carried": [[row.get(name, 0.0) for name in accumulators] for row in rows],
            "bias": [row.get("", 0.0) for row in rows],
        }

    def sum(self, accumulators: list[str]) -> dict[int | str, float]:
        """Return the weight of each column and each accumulator, and the bias under ''."""
        weights: dict[int | str, float] = {}
        while (negative := self.accept("-")) or self.accept("+") or not weights:
            if not re.fullmatch(_NUMBER, self.token) or not math.isfinite(float(self.token)):
                raise self.error(f"expected a number, not {self.token or 'the end'}")
            weight = -float(self.token) if negative else float(self.token)
            self.at += 1
            key = self.factor(accumulators) if self.accept("*") else ""
            weights[key] = weights.get(key, 0.0) + weight
        return weights

    def factor(self, accumulators: list[str]) -> int | str:
        if self.token in accumulators:
            return self.name()
        names, name = self.schema.names, self.name()
        if name not in names:
            raise self.error(f"no feature is named '{name}'. {suggest(name, names)}", back=1)
        return names.index(name)
