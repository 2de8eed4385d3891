"""Say a behaviour's program in plain words."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from progsmith.languages.sequences.expression import Expression
from progsmith.languages.sequences.schema import SeriesSchema

_MINOR = 0.25
"""A term that counts for less than this share of its neighbour's weight goes unsaid."""

_JOINS = {
    "add": "these weigh enough together",
    "min": "all of these hold",
    "max": "any of these holds",
    "multiply": "both of these hold, or neither",
    "threshold": "this holds",
}
_WINDOWS = {
    "mean": "On average over",
    "min": "At the lowest within",
    "max": "At the highest within",
}
_UNIT = re.compile(r"(.+?)(?:_(px|cm|deg)(?:_(s2?))?)?")


class Clause(NamedTuple):
    text: str
    parts: Sequence["Clause"] = ()

    def lines(self) -> list[str]:
        below = [f"  {line}" for part in self.parts for line in part.lines()]
        return [self.text + (":" if below else ""), *below]


def in_words(behaviour: str, program: Expression, schema: SeriesSchema) -> Clause:
    clause = _clause(program, schema, (), decisive=True)
    if clause.parts and program["rule"] != "if":
        return Clause(
            f"It is “{behaviour}” when {clause.text[0].lower()}{clause.text[1:]}", clause.parts
        )
    return Clause(f"It is “{behaviour}” when", [clause])


def _clause(
    node: Expression, schema: SeriesSchema, window: Sequence[Any], decisive: bool
) -> Clause:
    """A part is `decisive` if its sign settles the matter, so that it has a threshold to state."""
    rule = node["rule"]
    if rule == "affine":
        span = f"{_WINDOWS[window[0]]} {window[2] / 1000:g} s"
        return Clause(f"{span}, {_terms(node, schema, decisive)}")
    if rule == "window":
        return _clause(node["arguments"][0], schema, node["window"], decisive)
    decisive &= rule in ("min", "max", "if")
    parts = [_clause(part, schema, window, decisive) for part in node["arguments"]]
    if rule == "if":
        titles = "If", "Then", "Otherwise"
        return Clause("It depends", [Clause(t, [p]) for t, p in zip(titles, parts, strict=True)])
    text = _JOINS[rule].capitalize()
    return Clause(text, [own for p in parts for own in (p.parts if p.text == text else [p])])


def _terms(node: Expression, schema: SeriesSchema, decisive: bool) -> str:
    weights = dict(zip(node["columns"], node["weights"][0], strict=True))
    if not weights:
        return "always" if node["bias"][0] >= 0 else "never"
    sizes = {column: abs(weight) * schema.spread[column] for column, weight in weights.items()}
    said = sorted(sizes, key=lambda column: -sizes[column])
    said = [column for column in said if sizes[column] >= _MINOR * sizes[said[0]]]
    if decisive and len(said) == 1:
        [column] = said
        name, unit = _feature(schema.names[column])
        others = sum(w * schema.mean[c] for c, w in weights.items() if c != column)
        limit = float(f"{-(node['bias'][0] + others) / weights[column]:.3g}")
        side = "over" if weights[column] > 0 else "under"
        return f"{name} is {side} {'about ' * (len(weights) > 1)}{limit:g} {unit}".rstrip()
    phrases = [
        f"{_feature(schema.names[c])[0]} is {'high' if weights[c] > 0 else 'low'}" for c in said
    ]
    return phrases[0] + (f"; less so, {' and '.join(phrases[1:])}" if phrases[1:] else "")


def _feature(name: str) -> tuple[str, str]:
    """Return a feature's name as a phrase, and its unit."""
    match = _UNIT.fullmatch(name)
    if match is None:
        return name, ""
    words = match[1].replace("_per_s", " a second").replace("_", " ")
    words = re.sub(r"\bother (?=nose|tail|body|speed|facing)", "the other's ", words)
    words = re.sub(r"\bother$", "the other", words)
    unit = {"deg": "degrees"}.get(match[2], match[2] or "")
    if match[2] == "deg" and not match[3]:
        words = f"the angle of {words}"
    elif " to " in words and not words.startswith("distance") and not match[3]:
        words = f"the distance from {words}"
    return words, unit + {"s": "/s", "s2": "/s²"}.get(match[3], "")
