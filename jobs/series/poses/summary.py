"""What `show` and the report say of a pose run's behaviours, from its design and its assessment."""

from collections.abc import Mapping
from typing import Any

from progsmith.data.tables.names import quoted
from progsmith.languages.poses.classifier import PoseClassifier
from progsmith.languages.poses.runtime import EITHER, FIRST
from progsmith.languages.poses.stability import stable_features
from progsmith.languages.poses.words import bouts_in_words, feature_in_words
from progsmith.languages.sequences.parser import parse
from progsmith.search.derivation.state import DerivationState

Row = dict[str, Any]
_OF_BOUTS = ("labelled_bouts", "predicted_bouts", "bout_precision", "bout_recall")


def actor_notes(design: Mapping[str, Any]) -> list[str]:
    """Say whose the behaviours are, where there are several animals and the labels do not."""
    meanings = {
        EITHER: "either animal may be the one, and the order of the tracks does not matter",
        FIRST: f"the first track, such as '{design['animals'][0]}', is the one",
    }
    notes = []
    for actor, meaning in meanings.items() if design["recipe"]["social"] else ():
        if own := [b for b in design["behaviours"] if b["actor"] == actor]:
            why = ", as held-out frames suggest" * any("held_out_loss" in b for b in own)
            notes.append(
                f"No track is named for {quoted(b['name'] for b in own)}, so {meaning}{why}. "
                "labels.subjects and labels.actor can say otherwise."
            )
    return notes


def score_row(behaviour: Mapping[str, Any], state: DerivationState, evidence: Any) -> Row:
    """Put a behaviour's F1 beside its counts, and beside the F1 of saying yes to every frame."""
    training, held = behaviour["counts"]["training"], behaviour["counts"]["held_out"]
    measured, name = held["positive"] and state.chosen, behaviour["name"]
    row = {"behaviour": name, "f1": measured.score if measured else None}
    if evidence:
        [own] = (row for row in evidence["behaviours"] if row["behaviour"] == name)
        found = {column: own[column] for column in ("f1", "f1_interval", "unanswered", *_OF_BOUTS)}
        found["time_ratio"] = own["predicted"] / max(own["labelled"], 1)
        row |= found if measured else dict.fromkeys(found)
    return row | {
        "always_yes_f1": 2 / (1 + held["frames"] / held["positive"]) if measured else None,
        "training": f"{training['positive']:,} of {training['frames']:,} frames",
        "held_out": f"{held['positive']:,} of {held['frames']:,} frames",
        "split_by": behaviour["split"],
    }


def steady_features(classifier: PoseClassifier, folds: Mapping[str, list[str]]) -> list[Row]:
    """Return each feature of each program, with how many of the folds' programs agree."""
    rows = []
    for own in classifier.model["behaviours"]:
        name, schema = own["name"], classifier.schemas[own["name"]]
        if len(programs := folds.get(name, [])) > 1:
            others = [parse(text, schema) for text in programs]
            rows += [
                {
                    "behaviour": name,
                    **row,
                    "in_words": feature_in_words(row["feature"], own["actor"] == EITHER),
                }
                for row in stable_features(own["program"], others, schema.names)
            ]
    return rows


def listing(classifier: PoseClassifier, features: list[Row]) -> list[str]:
    lines = []
    for name, words in classifier.in_words().items():
        lines += ["", *words.lines(), bouts_in_words(classifier.rules[name])]
        if own := [row for row in features if row["behaviour"] == name]:
            steady = [f"{row['when']} {row['feature']}" for row in own if row["folds"] == row["of"]]
            lines.append(
                f"Chosen again in all {own[0]['of']} folds: {', '.join(steady) or 'none'}."
            )
        lines += ["", *classifier.lines(name)]
    return lines[1:]
