"""Read a sequence program's text, and check its types and its names against the schema."""

import re

from progsmith.common.errors import InputError, suggest
from progsmith.languages.sequences.expression import Expression, leaves
from progsmith.languages.sequences.rules import Kind
from progsmith.languages.sequences.runtime import OPERATORS
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.measures import DISTANCES, STATISTICS, Measure
from progsmith.languages.sequences.text import accumulator_names, term_name
from progsmith.languages.sequences.tokens import Tokens
from progsmith.languages.sequences.windows import Window, WindowTerm

_MAX_DEPTH = 100


def parse(text: str, schema: SeriesSchema) -> Expression:
    parser = _Parser(text, schema)
    root = parser.expression(Kind("series" if schema.per_frame else "sequence", schema.width), 0)
    terms = parser.definitions()
    parser.expect("")
    read = (
        column for leaf, _ in leaves(root) if leaf["rule"] == "sum" for column in leaf["columns"]
    )
    if (last := max(read, default=-1)) >= len(terms):
        raise InputError(f"Program: {term_name(last)} is not defined after 'where'")
    return root | ({"terms": [*map(list, terms)]} if terms else {})


class _Parser(Tokens):
    def __init__(self, text: str, schema: SeriesSchema) -> None:
        super().__init__(text)
        self.schema = schema

    def expression(self, kind: Kind, depth: int) -> Expression:
        if depth > _MAX_DEPTH:
            raise self.error("nested too deeply")
        if self.accept("if"):
            parts = [self.expression(kind._replace(width=1), depth + 1)]
            for words in ((">=", "0", "then"), ("else",)):
                self.expect(*words)
                parts.append(self.expression(kind, depth + 1))
            return {"rule": "if", "arguments": parts}
        name = self.name()
        if kind.reads == "frame" and self.accept("["):
            return {"rule": "affine", "group": name} | self.rows(kind)
        if kind.reads == "sequence" and name == "sum" and self.accept("["):
            return {"rule": "sum"} | self.rows(kind)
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
        if kind.reads == "sequence" and self.peek() == "(":
            return {"rule": "window", "window": list(Window.parse(name))}, [frame]
        raise self.error(f"'{name}' is not a rule on a {kind.reads}", back=1)

    def rows(self, kind: Kind) -> Expression:
        labels: list[str] = []
        units: dict[int | str, str] = {}
        rows = []
        for at, label in enumerate(map(str, self.schema.classes[-kind.width :])):
            if self.peek(1) == ":" or labels:
                if self.name() != label:
                    raise self.error(f"expected the class '{label}'", back=1)
                self.expect(":")
                labels.append(label)
            rows.append(self.row(kind, units))
            self.expect(";" if at < kind.width - 1 else "]")
        columns = list(dict.fromkeys(key for row in rows for key in row if isinstance(key, int)))
        columns = sorted(columns) if kind.reads == "sequence" else columns

        def table(keys: list[int] | list[str], part: int = 0) -> list[list[float]]:
            return [[row.get(key, (0.0, 0.0))[part] for key in keys] for row in rows]

        node: Expression = {
            "columns": columns,
            "weights": table(columns),
            "carried": table(accumulator_names(kind.carried)),
            "bias": [bias for (bias,) in table([""])],
        }
        if units or kind.reads == "sequence":
            node |= {"thresholds": table(columns, 1), "units": [units.get(c, "") for c in columns]}
        return node | ({"labels": labels} if len(labels) == kind.width else {})

    def row(self, kind: Kind, units: dict[int | str, str]) -> dict[int | str, tuple[float, float]]:
        """Return each column's and accumulator's weight and threshold, with the bias under ''."""
        found: dict[int | str, tuple[float, float]] = {}
        while (sign := self.sign()) or not found:
            weight, threshold = (sign or 1) * self.number(), 0.0
            key: int | str = ""
            if self.accept("*"):
                has_threshold = self.accept("(")
                key = self.term() if kind.reads == "sequence" else self.factor(kind, has_threshold)
                if has_threshold:
                    threshold = 0.0 - (self.sign() or 1) * self.number()
                    units[key] = "" if self.peek() == ")" else self.name()
                    self.expect(")")
            before, other_threshold = found.get(key, (0.0, threshold))
            if other_threshold != threshold:
                raise self.error("one row gives a feature or a term two thresholds", back=1)
            found[key] = before + weight, threshold
        return found

    def factor(self, kind: Kind, has_threshold: bool) -> int | str:
        is_carried = self.peek() in accumulator_names(kind.carried) and not has_threshold
        return self.name() if is_carried else self.feature()

    def feature(self) -> int:
        names, name = self.schema.names, self.name()
        if name not in names:
            raise self.error(f"no feature is named '{name}'. {suggest(name, names)}", back=1)
        return names.index(name)

    def term(self) -> int:
        if not re.fullmatch(r"t[1-9][0-9]{0,5}", name := self.name()):
            raise self.error(f"expected a term such as t1, not {name}", back=1)
        return int(name[1:]) - 1

    def definitions(self) -> list[Measure | WindowTerm]:
        terms: list[Measure | WindowTerm] = []
        while self.accept(";" if terms else "where"):
            self.expect(term_name(len(terms)), "=")
            terms.append(self.window_term() if "_over_" in self.peek() else self.measure())
        return terms

    def window_term(self) -> WindowTerm:
        window = Window.parse(self.name())
        self.expect("(")
        term = WindowTerm(window.statistic, window.milliseconds, self.feature())
        if window.statistic == "share":
            self.expect("<")
            term = term._replace(limit=(self.sign() or 1) * self.number())
        self.expect(")")
        return term

    def measure(self) -> Measure:
        if (statistic := self.name()) not in (known := STATISTICS + DISTANCES):
            raise self.error(f"'{statistic}' is not a term. {suggest(statistic, known)}", back=1)
        self.expect("(")
        change = self.peek(1) == "("
        self.expect(*["change", "("] * change)
        measure = Measure(statistic, self.feature(), change)
        self.expect(*[")"] * change)
        if statistic in DISTANCES:
            measure = self.shape(measure)
        elif self.accept("["):
            first, percent = self.number(), self.accept("%")
            self.expect(":")
            measure = measure._replace(span=(first, self.number()), percent=percent)
            self.expect(*["%"] * percent, "]")
        self.expect(")")
        return measure

    def shape(self, measure: Measure) -> Measure:
        self.expect(",", "step")
        if (step := self.number()) < 1 or step % 1:
            raise self.error("a step is a whole number of frames", back=1)
        self.expect(",", "[")
        points: list[float] = []
        while not points or self.accept(","):
            points.append((self.sign() or 1) * self.number())
        self.expect("]")
        return measure._replace(step=int(step), shape=tuple(points))
