"""A run of poses: each program in plain words, its evidence, and the ethogram."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from progsmith._report.blocks import Section, counted, figure, side_by_side, table
from progsmith._report.drawing import at_both_widths
from progsmith._report.history import History
from progsmith._report.markup import tag
from progsmith._report.page import Contents
from progsmith.common.errors import InputError
from progsmith.data.recordings.truth import Truth
from progsmith.jobs.derivation import report as derivation
from progsmith.jobs.series.poses.ethogram_picture import draw_ethogram
from progsmith.jobs.series.poses.evidence_report import evidence_section
from progsmith.jobs.series.poses.run import PoseRun
from progsmith.languages.poses.evidence.agreement import agreement
from progsmith.languages.poses.output.ethogram import Ethogram, totals_of
from progsmith.languages.poses.programs.words import Clause, bouts_in_words
from progsmith.store.locations import find_location

_MAX_RECORDINGS, _MAX_ROWS = 20, 500
_TERMS = (
    "F1 is 100% when the predicted frames are just the labelled ones, and falls with each miss and "
    "each false alarm. Compare it with that of saying yes to every frame. A fold is a part of the "
    "data that is held out, to score a program that was fitted to the rest. A feature that the "
    "programs of all folds share is the likeliest to be found again. A frame counts once for each "
    "animal that is scored."
)

_Drawn = tuple[Ethogram, Truth | None, bool]
"""A recording's predictions, its labels, and whether it was held out throughout."""


def contents(history: History) -> Contents:
    run = PoseRun(history.run, "cpu")
    if not (shown := run.show())["programs"]:
        return derivation.contents(history, "Validation F1")
    listing = run.classifier().lines(shown["programs"][0]["behaviour"])
    shared = derivation.contents(history, "Validation F1", listing=listing)
    first = [_plain_words(shown, run), _held_out(run), _training_ethogram(history, run)]
    return replace(shared, sections=[*first, *shared.sections])


def contents_for(history: History, data: Path, settings: Mapping[str, Any]) -> Contents:
    """Report on other recordings, against their labels where they have any."""
    run = PoseRun(history.run, "cpu").using(settings)
    pairs = run.survey(data)
    by_recording, by_group = totals_of((ethogram for ethogram, _ in pairs), run.settings.totals)
    labelled = [(ethogram, truth) for ethogram, truth in pairs if truth]
    lead = f"Against the labels of {counted(len(labelled), 'recording')} in {data.name}."
    tables = _totals("By group", by_group), _totals("By recording", by_recording)
    ethograms = _figures([(ethogram, truth, False) for ethogram, truth in pairs])
    cut = f" The first {_MAX_ROWS} rows are shown." * (len(by_recording) > _MAX_ROWS)
    sections = [
        _plain_words(run.show(), run),
        evidence_section("These recordings", lead, agreement(labelled)) if labelled else None,
        Section("Totals", f"What predict gives for {data.name}.{cut}", tables),
        Section("Ethogram", "Any labels above, and the program's bouts below.", ethograms),
        _held_out(run),
    ]
    return Contents("Validation F1", sections, {"Recordings": f"{len(pairs):,}"})


def _plain_words(shown: dict[str, Any], run: PoseRun) -> Section:
    classifier, features = run.classifier(), run.features()
    rows = (
        {
            "Behaviour": row["behaviour"],
            "Held-out F1": "not measured" if row["f1"] is None else row["f1"],
            "F1 of always yes": row["always_yes_f1"],
            "Labelled, in training": row["training"],
            "Labelled, held out": row["held_out"],
            "Split by": row["split_by"],
        }
        for row in shown["behaviours"]
    )
    cards = [
        [
            side_by_side(
                figure(name, tag("ul", _item(words)), bouts_in_words(classifier.rules[name])),
                table(f"What the folds chose for {name}", _steadiness(features, name)),
            ),
            figure(f"The program for {name}", tag("pre", "\n".join(classifier.lines(name)))),
        ]
        for name, words in classifier.in_words().items()
    ]
    cautions = (tag("p", row["warning"], class_="lead") for row in shown["warnings"])
    return Section(
        "In plain words",
        "What each program looks for, strongest signs first. The numbers here are rounded; the "
        "program itself is exact.",
        [table("Scores", rows), tag("p", _TERMS, class_="lead"), cautions, cards],
    )


def _steadiness(features: Sequence[Mapping[str, Any]], behaviour: str) -> Iterator[dict[str, str]]:
    for row in (row for row in features if row["behaviour"] == behaviour):
        folds = f"{row['folds']} of {row['of']}"
        yield {"Feature": row["in_words"], "When": row["when"], "Folds": folds}


def _held_out(run: PoseRun) -> Section | None:
    try:
        evidence = run.held_out()
    except InputError:
        return None
    lead = (
        "Each frame was predicted by a program that was not fitted to it. These frames did choose "
        "the program's size and its bouts' threshold, so new recordings may score a little lower."
    )
    return evidence_section("Held-out evidence", lead, evidence)


def _training_ethogram(history: History, run: PoseRun) -> Section:
    """This alone reads the run's data, as a store keeps no tracks."""
    spec, drawn = history.run.spec, list[_Drawn]()
    try:
        for side in filter(spec.get, ("valid", "data")):
            folder = find_location(history.run.store, spec[side], f"--{side}")
            drawn += ((*pair, side == "valid") for pair in run.against_labels(folder))
    except InputError:
        lead = "It cannot be drawn, because the run's data has moved or cannot be read."
        return Section("Ethogram", lead, None)
    lead = "The labels above, and the program's bouts below. It was fitted to all that is unshaded."
    return Section("Ethogram", lead, _figures(drawn))


def _figures(drawn: Sequence[_Drawn]) -> Iterator[Element]:
    for ethogram, truth, is_held_out in drawn[:_MAX_RECORDINGS]:
        forms = at_both_widths(partial(draw_ethogram, ethogram, truth, is_held_out))
        yield figure(ethogram.recording.name, forms)
    if rest := drawn[_MAX_RECORDINGS:]:
        yield tag("p", f"Not drawn: {counted(len(rest), 'more recording')}.", class_="lead")


def _totals(title: str, rows: Sequence[Mapping[str, Any]]) -> Element | None:
    def cell(column: str, value: Any) -> tuple[str, Any]:
        words = column.removesuffix("_s").replace("_", " ")
        heading = words[:1].upper() + words[1:] + " (s)" * column.endswith("_s")
        return heading, f"{value:,.1f}" if isinstance(value, float) else value

    return table(title, (dict(map(cell, row, row.values())) for row in rows[:_MAX_ROWS]))


def _item(clause: Clause) -> Element:
    below = tag("ul", map(_item, clause.parts)) if clause.parts else None
    return tag("li", clause.text + (":" if clause.parts else ""), below)
