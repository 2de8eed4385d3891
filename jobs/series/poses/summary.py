"""What `show` and the report say of a pose run's behaviours, from its design and its assessment."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from progsmith.data.tables.names import quoted
from progsmith.languages.poses.learning.study import is_cross_validated
from progsmith.languages.poses.programs.classifier import PoseClassifier
from progsmith.languages.poses.programs.runtime import EITHER, FIRST
from progsmith.languages.poses.programs.words import bouts_in_words, feature_in_words
from progsmith.languages.sequences.expression import Expression, leaves
from progsmith.languages.sequences.parser import parse
from progsmith.search.derivation.state import DerivationState

Row = dict[str, Any]
_WAYS = {
    "std": ("steady", "varying"),
    "power": ("steady", "rhythmic"),
    "slope": ("falling", "rising"),
    "correlation": ("opposed", "in step"),
}
_OF_BOUTS = ("labelled_bouts", "predicted_bouts", "bout_precision", "bout_recall")


def actor_notes(design: Mapping[str, Any]) -> list[str]:
    """Say whose the behaviours are, where there are several animals and the labels do not."""
    meanings = {
        EITHER: "either animal may be the one, and the order of the tracks does not matter",
        FIRST: f"the first track, such as '{design['animals'][0]}', is the one",
    }
    notes = []
    for actor, meaning in meanings.items() if design["recipe"]["social"] else ():
        if found := [b for b in design["behaviours"] if b["actor"] == actor]:
            why = ", as held-out frames suggest" * any("held_out_loss" in b for b in found)
            notes.append(
                f"No track is named for {quoted(b['name'] for b in found)}, so {meaning}{why}. "
                "labels.subjects and labels.actor can say otherwise."
            )
    return notes


def score_row(behaviour: Mapping[str, Any], state: DerivationState, evidence: Any) -> Row:
    """Put a behaviour's F1 beside its counts, and beside the F1 of saying yes to every frame."""
    training, held = behaviour["counts"]["training"], behaviour["counts"]["held_out"]
    measured, name = held["positive"] and state.chosen, behaviour["name"]
    row = {"behaviour": name, "f1": measured.score if measured else None}
    if evidence:
        [scores] = (row for row in evidence["behaviours"] if row["behaviour"] == name)
        found = {
            column: scores[column] for column in ("f1", "f1_interval", "unanswered", *_OF_BOUTS)
        }
        found["time_ratio"] = scores["predicted"] / max(scores["labelled"], 1)
        row |= found if measured else dict.fromkeys(found)
    return row | {
        "always_yes_f1": 2 / (1 + held["frames"] / held["positive"]) if measured else None,
        "training": f"{training['positive']:,} of {training['frames']:,} frames",
        "held_out": "the same, each in turn"
        if is_cross_validated(behaviour["counts"])
        else f"{held['positive']:,} of {held['frames']:,} frames",
        "split_by": behaviour["split"],
    }


def steady_features(classifier: PoseClassifier, folds: Mapping[str, list[str]]) -> list[Row]:
    """Return each program's features, steadiest first, with how many folds read each likewise."""
    rows: list[Row] = []
    for behaviour in classifier.model["behaviours"]:
        name, schema = behaviour["name"], classifier.schemas[behaviour["name"]]
        chosen = [_signs(parse(text, schema)) for text in folds.get(name, [])]
        signs = _signs(behaviour["program"])
        votes = Counter({sign: sum(sign in fold for fold in chosen) for sign in signs})
        for (column, when), count in votes.most_common() if chosen[1:] else ():
            words = feature_in_words(schema.names[column], behaviour["actor"] == EITHER).whole
            feature = {"behaviour": name, "feature": schema.names[column], "when": when}
            rows.append(feature | {"folds": count, "of": len(chosen), "in_words": words})
    return rows


def _signs(program: Expression) -> list[tuple[int, str]]:
    """Return each feature that is read, with what counts for the behaviour."""
    signs = []
    for leaf, _ in leaves(program):
        for at, weight in zip(leaf["columns"], leaf["weights"][0], strict=True):
            term = program["terms"][at]
            ways = _WAYS.get(term.statistic, ("low", "high"))
            signs.append((term.column, ways[(weight > 0) != (term.statistic == "share")]))
    return signs


def listing(classifier: PoseClassifier, folds: Mapping[str, list[str]]) -> list[str]:
    lines, features = [], steady_features(classifier, folds)
    for name, words in classifier.in_words().items():
        lines += ["", *words.lines(), bouts_in_words(classifier.rules[name])]
        if rows := [row for row in features if row["behaviour"] == name]:
            steady = ", ".join(f"{r['when']} {r['feature']}" for r in rows if r["folds"] == r["of"])
            lines.append(f"Chosen again in all {rows[0]['of']} folds: {steady or 'none'}.")
        lines += ["", *classifier.lines(name)]
    return lines[1:]
