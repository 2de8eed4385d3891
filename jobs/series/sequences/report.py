"""A run of sequences: what its program measures, and which classes it confuses."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from progsmith._report.blocks import Section, confusion_table, counted, figure, share, tiles
from progsmith._report.drawing import at_both_widths
from progsmith._report.history import History
from progsmith._report.markup import tag
from progsmith._report.page import Contents
from progsmith.common.arrays import Integers
from progsmith.common.errors import InputError
from progsmith.data.sequences.folder import read_folder
from progsmith.jobs.derivation import report as derivation
from progsmith.jobs.derivation.record import ONLY, DerivationRecord
from progsmith.jobs.series.sequences.design import stored_design
from progsmith.jobs.series.sequences.term_picture import draw_term
from progsmith.languages.sequences.classifier import Classifier
from progsmith.languages.sequences.metrics import f1_interval, f1_of, one_answer_f1
from progsmith.languages.sequences.runtime import Inputs
from progsmith.languages.sequences.schema import SeriesSchema
from progsmith.store.locations import find_location

_METRIC = "Validation F1"
_THIRDS = ("Lowest third", "Middle third", "Highest third")
_MAX_TERMS, _MAX_CLASSES, _EXAMPLES_A_CLASS = 36, 12, 25


def contents(history: History) -> Contents:
    classes = history.run.spec["schema"]["classes"]
    metric = _METRIC if classes else "Validation R²"
    if not history.run.weights() or not history.rows("FROM candidates LIMIT 1"):
        return derivation.contents(history, metric, classes)
    design = stored_design(history.run.spec)
    state = DerivationRecord(history.run, {ONLY: design.grammar()}).restore()[ONLY]
    classifier, confusion = design.classifier(state), state.confusion()

    def outline(program: str) -> str:
        return replace(classifier, program=program).outline().replace(">=", "≥")

    shared = derivation.contents(history, metric, classes, classifier.lines(), outline)
    program, *rest = shared.sections
    added = [
        _terms(history, classifier) if classifier.terms() and not design.schema.per_frame else None,
        None if confusion is None else _confusion(confusion, design.schema),
    ]
    return replace(shared, sections=[program, *added, *rest])


def _terms(history: History, classifier: Classifier) -> Section:
    """This alone reads the run's data, as a store keeps no series."""
    title = "What it measures"
    try:
        figures = list(_term_figures(history, classifier))
    except InputError:
        lead = "It cannot be drawn, because the run's data has moved or cannot be read."
        return Section(title, lead, None)
    return Section(
        title,
        "Each term, on a training series that is typical of each class. A span is shaded, and a "
        "shape lies over its best match. The faint series have the class's quartiles of that term.",
        figures,
    )


def _term_figures(history: History, classifier: Classifier) -> Iterator[Element]:
    run, schema, terms = history.run, classifier.schema, classifier.terms()
    data = read_folder(find_location(run.store, run.spec["data"], "--data"), need_labels=True)
    labels, names, examples = schema.truths(data)[:, 0].astype(int), schema.classes or _THIRDS, {}
    if schema.target:
        labels = data.real_labels.argsort().argsort() * len(_THIRDS) // len(data)
    for position in np.unique(labels)[:_MAX_CLASSES]:
        of_class = data.take(np.flatnonzero(labels == position)[:_EXAMPLES_A_CLASS])
        parts = zip(*classifier.inputs(of_class), strict=True)
        examples[str(names[position])] = Inputs(*map(np.concatenate, parts))
    for term in terms[:_MAX_TERMS]:
        title = term.text if term.name == term.text else f"{term.name} = {term.text}"
        yield figure(
            title,
            at_both_widths(partial(draw_term, term, examples)),
            term.words and f"It is {term.words}.",
        )
    for count, noun in (
        (len(terms) - _MAX_TERMS, ("more term",)),
        (len(schema.classes) - _MAX_CLASSES, ("more class", "more classes")),
    ):
        if count > 0:
            yield tag("p", f"Not drawn: {counted(count, *noun)}.", class_="lead")


def _confusion(counts: Integers, schema: SeriesSchema) -> Section:
    classes, scored = [*map(str, schema.classes)], schema.for_scoring(counts)
    facts = {
        _METRIC: share(f1_of(scored)),
        "Its 95% interval": " to ".join(map(share, f1_interval(scored))),
        "Always giving one answer": share(one_answer_f1(scored)),
    }
    return Section(
        "Which classes it confuses",
        f"Each of these {counted(int(counts.sum()), 'label')} was predicted by a program that "
        "was not fitted to it.",
        [
            tiles(facts),
            figure("Confusion matrix", confusion_table(classes, classes, counts.tolist())),
        ],
    )
