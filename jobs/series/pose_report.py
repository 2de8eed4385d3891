"""A run of poses: each program in plain words, and the ethogram against the labels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

from progsmith._report.blocks import Section, code, counted, figure, side_by_side, table
from progsmith._report.history import History
from progsmith._report.markup import tag
from progsmith._report.page import Contents
from progsmith._report.program_tree import program_tree
from progsmith.common.errors import InputError
from progsmith.jobs.derivation import report as derivation
from progsmith.jobs.series.ethogram_picture import draw_ethogram
from progsmith.jobs.series.pose_run import PoseRun
from progsmith.languages.poses.words import Clause
from progsmith.store.locations import find_location

_MAX_RECORDINGS = 20


def contents(history: History) -> Contents:
    shared, run = derivation.contents(history, "Validation F1"), PoseRun(history.run, "cpu")
    if not (shown := run.show())["programs"]:
        return shared
    own = _plain_words(shown, run.in_words()), _ethogram(history, run)
    return replace(shared, sections=[*own, *shared.sections])


def _plain_words(shown: dict[str, Any], words: dict[str, Clause]) -> Section:
    rows = (
        {
            "Behaviour": row["behaviour"],
            "Held-out F1": "not measured" if row["f1"] is None else row["f1"],
            "F1 of always yes": row["always_yes_f1"],
            "On in training": row["training"],
            "On in held out": row["held_out"],
            "Split by": row["split_by"],
        }
        for row in shown["behaviours"]
    )
    cards = [
        side_by_side(
            figure(row["behaviour"], tag("ul", _item(words[row["behaviour"]]))),
            # A run of one behaviour has its program drawn in a section of its own.
            None
            if len(shown["behaviours"]) == 1
            else figure("Its program", program_tree(row["program"]), code(row["program"])),
        )
        for row in shown["programs"]
        if row["chosen"]
    ]
    cautions = (tag("p", row["warning"], class_="lead") for row in shown["warnings"])
    return Section(
        "In plain words",
        "What each program looks for, strongest signs first. Weak terms are left out here; the "
        "program itself is exact.",
        [cards, table("Scores", rows), cautions],
    )


def _ethogram(history: History, run: PoseRun) -> Section:
    """This alone reads the run's data, as a store keeps no tracks."""
    try:
        figures = list(_figures(history, run))
    except InputError:
        lead = "It cannot be drawn, because the run's data has moved or cannot be read."
        return Section("Ethogram", lead, None)
    return Section(
        "Ethogram",
        "The labels above, and the program's bouts below. Only the shaded time was held out: "
        "elsewhere the program was fitted to these labels.",
        figures,
    )


def _figures(history: History, run: PoseRun) -> Iterator[Element]:
    spec, store = history.run.spec, history.run.store
    held = {own["name"]: own["held_out"] for own in spec["design"]["behaviours"]}
    pairs = [
        (*pair, {name: spans.get(pair[0].recording.name, []) for name, spans in held.items()})
        if (side == "valid") == bool(spec["valid"])
        else (*pair, {})
        for side in ("valid", "data")
        if spec[side]
        for pair in run.against_labels(find_location(store, spec[side], f"--{side}"))
    ]
    pairs.sort(key=lambda pair: not any(pair[2].values()))
    for own, truth, spans in pairs[:_MAX_RECORDINGS]:
        yield figure(own.recording.name, draw_ethogram(own, truth, spans))
    if rest := pairs[_MAX_RECORDINGS:]:
        yield tag("p", f"Not drawn: {counted(len(rest), 'more recording')}.", class_="lead")


def _item(clause: Clause) -> Element:
    below = tag("ul", map(_item, clause.parts)) if clause.parts else None
    return tag("li", clause.text + (":" if clause.parts else ""), below)
