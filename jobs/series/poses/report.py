"""A run of poses: each program in plain words, its evidence, and the ethogram."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from progsmith._report.blocks import Section, counted, figure, side_by_side, table
from progsmith._report.history import History
from progsmith._report.markup import tag
from progsmith._report.page import Contents
from progsmith.common.errors import InputError, warn
from progsmith.data.recordings.truth import Truth, truths_of
from progsmith.jobs.derivation import report as derivation
from progsmith.jobs.series.poses.ethogram_picture import draw_ethogram
from progsmith.jobs.series.poses.evidence_report import evidence_section
from progsmith.jobs.series.poses.run import PoseRun
from progsmith.languages.poses.classifier import PoseClassifier
from progsmith.languages.poses.ethogram import Ethogram
from progsmith.languages.poses.evidence import agreement
from progsmith.languages.poses.totals import Totals
from progsmith.languages.poses.words import Clause, bouts_in_words
from progsmith.store.locations import find_location

_MAX_RECORDINGS, _MAX_ROWS = 20, 500

_Drawn = tuple[Ethogram, Truth | None, Mapping[str, Any]]
"""A recording's predictions, its labels, and each behaviour's held-out spans."""


class _ReportedRun(PoseRun):
    """It adds what only a report needs."""

    def classifier(self) -> PoseClassifier:
        return self._classifier()

    def survey(self, data: Path) -> tuple[list[tuple[Ethogram, Truth | None]], Totals]:
        """Return each recording's predictions with any labels that it has, and their totals."""
        classifier, notes = self._classifier(), list[str]()
        recordings = self._read(data, notes, need_labels=True)
        truths = {own.recording: own for own in truths_of(recordings, self._settings, notes)}
        warn(notes)
        pairs = [(classifier.ethogram(own), truths.get(own)) for own in recordings]
        return pairs, self._totals(ethogram for ethogram, _ in pairs)


def contents(history: History) -> Contents:
    run = _ReportedRun(history.run, "cpu")
    if not (shown := run.show())["programs"]:
        return derivation.contents(history, "Validation F1")
    listing = run.classifier().lines(shown["behaviours"][0]["behaviour"])
    shared = derivation.contents(history, "Validation F1", listing=listing)
    own = [_plain_words(shown, run), _held_out(run), _training_ethogram(history, run)]
    return replace(shared, sections=[*own, *shared.sections])


def contents_for(history: History, data: Path, settings: Mapping[str, Any]) -> Contents:
    """Report on other recordings, against their labels where they have any."""
    run = _ReportedRun(history.run, "cpu").using(settings)
    pairs, totals = run.survey(data)
    labelled = [(ethogram, truth) for ethogram, truth in pairs if truth]
    lead = f"Against the labels of {counted(len(labelled), 'recording')} in {data.name}."
    tables = (
        table(
            title,
            ({_heading(name): _number(v) for name, v in row.items()} for row in rows[:_MAX_ROWS]),
        )
        for title, rows in (("By group", totals.by_group), ("By recording", totals.by_recording))
    )
    cut = f" The first {_MAX_ROWS} rows are shown." * (len(totals.by_recording) > _MAX_ROWS)
    sections = [
        _plain_words(run.show(), run),
        evidence_section("These recordings", lead, agreement(labelled)) if labelled else None,
        Section("Totals", f"What predict gives for {data.name}.{cut}", tables),
        Section(
            "Ethogram",
            "Any labels above, and the program's bouts below.",
            _figures([(*own, {}) for own in pairs]),
        ),
        _held_out(run),
    ]
    return Contents("Validation F1", sections, {"Recordings": f"{len(pairs):,}"})


def _plain_words(shown: dict[str, Any], run: _ReportedRun) -> Section:
    classifier, features = run.classifier(), run.features()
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
        [table("Scores", rows), cautions, cards],
    )


def _steadiness(features: Sequence[Mapping[str, Any]], behaviour: str) -> Iterator[dict[str, str]]:
    for row in (row for row in features if row["behaviour"] == behaviour):
        yield {
            "Feature": row["in_words"],
            "When": row["when"],
            "Folds": f"{row['folds']} of {row['of']}",
        }


def _held_out(run: PoseRun) -> Section | None:
    try:
        evidence = run.held_out()
    except InputError:
        return None
    lead = "Each frame was predicted by a program that was not fitted to it."
    return evidence_section("Held-out evidence", lead, evidence)


def _training_ethogram(history: History, run: PoseRun) -> Section:
    """This alone reads the run's data, as a store keeps no tracks."""
    spec, store = history.run.spec, history.run.store
    held = {own["name"]: own["held_out"] for own in spec["design"]["behaviours"]}
    try:
        drawn: list[_Drawn] = [
            (own, truth, {name: spans.get(own.recording.name, []) for name, spans in held.items()})
            if (side == "valid") == bool(spec["valid"])
            else (own, truth, {})
            for side in ("valid", "data")
            if spec[side]
            for own, truth in run.against_labels(find_location(store, spec[side], f"--{side}"))
        ]
    except InputError:
        lead = "It cannot be drawn, because the run's data has moved or cannot be read."
        return Section("Ethogram", lead, None)
    return Section(
        "Ethogram",
        "The labels above, and the program's bouts below. It was fitted to these labels, apart "
        "from any time that is shaded.",
        _figures(sorted(drawn, key=lambda own: not any(own[2].values()))),
    )


def _figures(drawn: Sequence[_Drawn]) -> Iterator[Element]:
    for own in drawn[:_MAX_RECORDINGS]:
        yield figure(own[0].recording.name, draw_ethogram(*own))
    if rest := drawn[_MAX_RECORDINGS:]:
        yield tag("p", f"Not drawn: {counted(len(rest), 'more recording')}.", class_="lead")


def _heading(column: str) -> str:
    words = column.removesuffix("_s").replace("_", " ")
    return words[:1].upper() + words[1:] + " (s)" * column.endswith("_s")


def _number(value: Any) -> Any:
    return f"{value:,.1f}" if isinstance(value, float) else value


def _item(clause: Clause) -> Element:
    below = tag("ul", map(_item, clause.parts)) if clause.parts else None
    return tag("li", clause.text + (":" if clause.parts else ""), below)
