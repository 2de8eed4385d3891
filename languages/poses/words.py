"""Say a behaviour's program in plain words, with its numbers and their units."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from progsmith.languages.poses.bouts import PLAIN_RULE, BoutRule
from progsmith.languages.poses.pairs import GREATER, LESSER
from progsmith.languages.sequences.expression import Expression
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.windows import WindowTerm

_MINOR = 0.25
"""In a group, a feature that counts for less than this share of the strongest goes unsaid."""
_SHARE_SPREAD = 0.25
"""About how far a share deviates, to set it beside a feature."""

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
    "deviation": "In its deviation over",
}
_UNIT = re.compile(r"(.+?)(?:_(px|cm|deg)(?:_(s2?))?)?")


class Clause(NamedTuple):
    text: str
    parts: Sequence["Clause"] = ()

    def lines(self) -> list[str]:
        below = [f"  {line}" for part in self.parts for line in part.lines()]
        return [self.text + (":" if below else ""), *below]


def in_words(
    behaviour: str,
    program: Expression,
    schema: SeriesSchema,
    rule: BoutRule = PLAIN_RULE,
    of_pair: bool = False,
) -> Clause:
    """The numbers are those at which the program reaches the rule's threshold."""
    threshold = min(max(rule["threshold"], 1e-6), 1 - 1e-6)
    speaker = _Speaker(schema, [WindowTerm(*own) for own in program.get("terms", [])], of_pair)
    clause = speaker.clause(program, (), math.log(threshold / (1 - threshold)))
    if clause.parts and program["rule"] != "if":
        return Clause(
            f"It is “{behaviour}” when {clause.text[0].lower()}{clause.text[1:]}", clause.parts
        )
    return Clause(f"It is “{behaviour}” when", [clause])


def bouts_in_words(rule: BoutRule) -> str:
    averaged = f", averaged over {rule['smoothing']:g} s," if rule["smoothing"] else ""
    return "".join(
        [
            f"A bout is where the probability{averaged} is at least {rule['threshold']:g}",
            f", with pauses under {rule['min_pause']:g} s joined" * bool(rule["min_pause"]),
            f", for {rule['min_length']:g} s or more" * bool(rule["min_length"]),
            ".",
        ]
    )


def feature_in_words(name: str, of_pair: bool) -> str:
    return _feature(name, of_pair).words


class _Feature(NamedTuple):
    words: str
    unit: str
    extreme: str
    """Which of a pair's two values it is, if it is either."""

    def whose(self, is_over: bool) -> str:
        if not self.extreme:
            return ""
        return " in either animal" if (self.extreme == GREATER) == is_over else " in both animals"

    def against(self, limit: float, is_over: bool, about: bool = False) -> str:
        amount = f"{'about ' * about}{limit:,.10g} {self.unit}".rstrip()
        return f"{self.words} is {'over' if is_over else 'under'} {amount}{self.whose(is_over)}"


@dataclass(frozen=True)
class _Speaker:
    schema: SeriesSchema
    terms: Sequence[WindowTerm]
    of_pair: bool

    def clause(self, node: Expression, window: Sequence[Any], level: float | None) -> Clause:
        """`level` is the value that a part must reach, if that alone settles the matter."""
        rule = node["rule"]
        if rule == "affine":
            span = f"{_WINDOWS[window[0]]} {window[2] / 1000:g} s"
            return Clause(f"{span}, {self._group(node, level)}")
        if rule == "sum":
            return self._sum(node, level or 0.0)
        if rule == "window":
            return self.clause(node["arguments"][0], node["window"], level)
        levels = [level if rule in ("min", "max", "if") else None] * len(node["arguments"])
        levels[0] = 0.0 if rule == "if" and level is not None else levels[0]
        parts = [
            self.clause(n, window, own) for n, own in zip(node["arguments"], levels, strict=True)
        ]
        if rule == "if":
            titles = "If", "Then", "Otherwise"
            return Clause(
                "It depends", [Clause(t, [p]) for t, p in zip(titles, parts, strict=True)]
            )
        text = _JOINS[rule].capitalize()
        return Clause(text, [own for p in parts for own in (p.parts if p.text == text else [p])])

    def _sum(self, node: Expression, level: float) -> Clause:
        """Each term's threshold moves by its part of the way to the level."""
        terms, weights = [self.terms[at] for at in node["columns"]], node["weights"][0]
        if not terms:
            return Clause("Always" if node["bias"][0] >= level else "Never")
        spreads = [
            _SHARE_SPREAD if term.statistic == "share" else self.schema.spread[term.column]
            for term in terms
        ]
        sizes = [abs(weight) * spread for weight, spread in zip(weights, spreads, strict=True)]
        shift = (level - node["bias"][0]) / sum(sizes)
        rows = zip(sizes, terms, weights, node["thresholds"][0], spreads, strict=True)
        parts = [
            Clause(self._term(term, threshold + shift * math.copysign(spread, weight), weight > 0))
            for _, term, weight, threshold, spread in sorted(rows, key=lambda row: -row[0])
        ]
        return Clause(_JOINS["add"].capitalize(), parts) if parts[1:] else parts[0]

    def _term(self, term: WindowTerm, threshold: float, is_for: bool) -> str:
        feature = _feature(self.schema.names[term.column], self.of_pair)
        seconds = f"{term.milliseconds / 1000:g} s"
        if term.statistic != "share":
            whose = f"the {feature.extreme[:-1]} of the animals' " if feature.extreme else ""
            plain = _Feature(
                whose + feature.words.removeprefix("the " * bool(whose)), feature.unit, ""
            )
            return (
                f"{_WINDOWS[term.statistic]} {seconds}, {plain.against(_short(threshold), is_for)}"
            )
        percent = round(100 * (threshold if is_for else 1 - threshold))
        time = "any" if percent <= 0 else "all" if percent >= 100 else f"over {percent}%"
        condition = feature.against(term.limit, not is_for)
        return f"{condition[0].upper()}{condition[1:]}, for {time} of {seconds}"

    def _group(self, node: Expression, level: float | None) -> str:
        schema, weights = self.schema, dict(zip(node["columns"], node["weights"][0], strict=True))
        if not weights:
            return "always" if node["bias"][0] >= (level or 0) else "never"
        sizes = {column: abs(weight) * schema.spread[column] for column, weight in weights.items()}
        said = sorted(sizes, key=lambda column: -sizes[column])
        said = [column for column in said if sizes[column] >= _MINOR * sizes[said[0]]]
        features = [_feature(schema.names[column], self.of_pair) for column in said]
        if level is not None and len(said) == 1:
            others = sum(w * schema.mean[c] for c, w in weights.items() if c != said[0])
            limit = _short((level - node["bias"][0] - others) / weights[said[0]])
            return features[0].against(limit, weights[said[0]] > 0, about=len(weights) > 1)
        phrases = [
            f"{feature.words} is {'high' if weights[column] > 0 else 'low'}"
            for column, feature in zip(said, features, strict=True)
        ]
        return phrases[0] + (f"; less so, {' and '.join(phrases[1:])}" if phrases[1:] else "")


def _short(value: float) -> float:
    return float(f"{value:.3g}")


def _feature(name: str, of_pair: bool) -> _Feature:
    extreme = next((own for own in (LESSER, GREATER) if of_pair and name.startswith(own)), "")
    match = _UNIT.fullmatch(name.removeprefix(extreme))
    if match is None:
        return _Feature(name, "", "")
    words = match[1].replace("_per_s", " a second").replace("_", " ")
    words = re.sub(r"\bother (?=nose|tail|body|speed|facing)", "the other's ", words)
    words = re.sub(r"\bother$", "the other", words)
    unit = {"deg": "degrees"}.get(match[2], match[2] or "")
    if match[2] == "deg" and not match[3]:
        words = f"the angle of {words}"
    elif " to " in words and not words.startswith("distance") and not match[3]:
        words = f"the distance from {words}"
    return _Feature(words, unit + {"s": "/s", "s2": "/s²"}.get(match[3], ""), extreme)
