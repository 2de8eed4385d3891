"""Say a behaviour's program in plain words, with its numbers and their units."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from progsmith.languages.poses.features.catalogue import GREATER, LESSER
from progsmith.languages.poses.learning.pool import scale_of
from progsmith.languages.poses.programs.bouts import BoutRule
from progsmith.languages.poses.programs.runtime import EITHER, Behaviour
from progsmith.languages.sequences.expression import Expression
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.languages.sequences.terms.measures import Measure
from progsmith.languages.sequences.terms.words import term_in_words

_JOINS = {
    "add": "These weigh enough together",
    "min": "All of these hold",
    "max": "Any of these holds",
    "multiply": "Both of these hold, or neither",
    "threshold": "This holds",
}
_WINDOWS = {
    "mean": "On average over",
    "min": "At the lowest within",
    "max": "At the highest within",
}
_RESPELT = {
    r"^other nose to (tail|body)$": r"other nose to this animal's \1",
    r"^speeding up$": "the rate of speeding up",
    r"\bother (?=nose|tail|body|speed)": "the other's ",
    r"\bother$": "the other",
}
_ANGLES = {
    r"^other facing$": "the angle from the other's heading to this animal",
    r"^facing ": "the angle from its heading to ",
    r"^heading difference$": "the angle between the two headings",
    r"^(?!the angle)": "the angle of ",
}
_UNIT = re.compile(r"(.+?)(?:_(px|cm|deg)(?:_(s2?))?)?")


class Clause(NamedTuple):
    text: str
    parts: Sequence["Clause"] = ()

    def lines(self) -> list[str]:
        below = [f"  {line}" for part in self.parts for line in part.lines()]
        return [self.text + (":" if below else ""), *below]


def in_words(behaviour: Behaviour, schema: SeriesSchema) -> Clause:
    """The numbers are those at which the program reaches the threshold of its bouts."""
    program, opening = behaviour["program"], f"It is “{behaviour['name']}” when"
    threshold = min(max(behaviour["bouts"]["threshold"], 1e-6), 1 - 1e-6)
    speaker = _Speaker(schema, program.get("terms", []), behaviour["actor"] == EITHER)
    clause = speaker.clause(program, math.log(threshold / (1 - threshold)))
    if clause.parts and program["rule"] != "if":
        return Clause(f"{opening} {clause.text.lower()}", clause.parts)
    return Clause(opening, [clause])


def bouts_in_words(rule: BoutRule) -> str:
    averaged = f", averaged over {rule['smoothing']:g} s," if rule["smoothing"] else ""
    joined = f", with pauses under {rule['min_pause']:g} s joined" if rule["min_pause"] else ""
    length = f", for {rule['min_length']:g} s or more" if rule["min_length"] else ""
    threshold = f"{rule['threshold']:g}"
    return f"A bout is where the probability{averaged} is at least {threshold}{joined}{length}."


class FeatureWords(NamedTuple):
    words: str
    unit: str
    extreme: str
    """Which of a pair's two values it is, if it is either."""

    @property
    def whole(self) -> str:
        if not self.extreme:
            return self.words
        return f"{self.words} (the {self.extreme[:-1]} of the animals' values)"

    def against(self, limit: float, is_over: bool) -> str:
        amount = f"{limit:,.10g} {self.unit}".rstrip()
        whose = " in either animal" if (self.extreme == GREATER) == is_over else " in both animals"
        return f"{self.words} is {'over' if is_over else 'under'} {amount}{self.extreme and whose}"


@dataclass(frozen=True)
class _Speaker:
    schema: SeriesSchema
    terms: Sequence[Measure]
    of_pair: bool

    def clause(self, node: Expression, level: float | None) -> Clause:
        """`level` is the value that a part must reach, if that alone settles the matter."""
        rule = node["rule"]
        if rule == "sum":
            return self._sum(node, level or 0.0)
        if rule == "if":
            cases = map(self.clause, node["arguments"], (0, level, level))
            titled = zip(("If", "Then", "Otherwise"), cases, strict=True)
            return Clause("It depends", [Clause(title, [case]) for title, case in titled])
        level = level if rule in ("min", "max") else None
        text, parts = _JOINS[rule], list[Clause]()
        for argument in node["arguments"]:
            part = self.clause(argument, level)
            parts += part.parts if part.text == text else [part]
        return Clause(text, parts)

    def _sum(self, node: Expression, level: float) -> Clause:
        """Each term's threshold moves by its part of the way to the level."""
        terms, weights = [self.terms[at] for at in node["columns"]], node["weights"][0]
        if not terms:
            return Clause("Always" if node["bias"][0] >= level else "Never")
        spreads = [scale_of(term, self.schema) / 4 for term in terms]
        sizes = [abs(weight) * spread for weight, spread in zip(weights, spreads, strict=True)]
        shift = (level - node["bias"][0]) / sum(sizes)
        rows = zip(sizes, terms, weights, node["thresholds"][0], spreads, strict=True)
        parts = [
            Clause(self._term(term, threshold + shift * math.copysign(spread, weight), weight > 0))
            for _, term, weight, threshold, spread in sorted(rows, key=lambda row: -row[0])
        ]
        return Clause(_JOINS["add"], parts) if parts[1:] else parts[0]

    def _feature(self, column: int) -> FeatureWords:
        return feature_in_words(self.schema.names[column], self.of_pair)

    def _term(self, term: Measure, threshold: float, is_for: bool) -> str:
        feature = self._feature(term.column)
        seconds = f"{term.milliseconds / 1000:g} s"
        if term.statistic != "share":
            words = term_in_words(term, lambda at: self._feature(at).whole)
            unit = {"slope": f"{feature.unit} a second", "correlation": ""}.get(
                term.statistic, feature.unit
            )
            measured = FeatureWords(
                feature.whole if term.statistic in _WINDOWS else words, unit.strip(), ""
            )
            condition = measured.against(float(f"{threshold:.3g}"), is_for)
            return f"{_WINDOWS.get(term.statistic, 'Over')} {seconds}, {condition}"
        percent = round(100 * (threshold if is_for else 1 - threshold))
        time = "any" if percent <= 0 else "all" if percent >= 100 else f"over {percent}%"
        condition = feature.against(term.level, not is_for)
        return f"{condition[0].upper()}{condition[1:]}, for {time} of {seconds}"


def feature_in_words(name: str, of_pair: bool) -> FeatureWords:
    extreme = next((word for word in (LESSER, GREATER) if of_pair and name.startswith(word)), "")
    match = _UNIT.fullmatch(name.removeprefix(extreme))
    if match is None:
        return FeatureWords(name, "", "")
    words = match[1].replace("_per_s", " a second").replace("_", " ")
    is_angle = match[2] == "deg" and not match[3]
    for pattern, plain in (_RESPELT | (_ANGLES if is_angle else {})).items():
        words = re.sub(pattern, plain, words)
    unit = {"deg": "degrees"}.get(match[2], match[2] or "")
    if " to " in words and not (is_angle or words.startswith("distance") or match[3]):
        words = f"the distance from {words}"
    return FeatureWords(words, unit + {"s": "/s", "s2": "/s²"}.get(match[3], ""), extreme)
