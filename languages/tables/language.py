"""The language of questions about any database, of which a single table is the smallest."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from progsmith.data.answers import Answer
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Language
from progsmith.languages.library import Step
from progsmith.languages.tables import inputs
from progsmith.languages.tables.coverage import partial_periods
from progsmith.languages.tables.evidence import (
    cells_used,
    describe,
    totals_left_out,
    unsettled_dates,
)
from progsmith.languages.tables.generator import generate
from progsmith.languages.tables.headers import formats, headers
from progsmith.languages.tables.modules import filters, leaves, queries, ranks, statistics
from progsmith.languages.tables.pictures import chart_doubt, chart_notes, marked_picture
from progsmith.languages.tables.reading import reading_of
from progsmith.languages.tables.tables import Table, Tables
from progsmith.languages.tables.traits import traits_of
from progsmith.languages.tables.values import (
    Aggregate,
    Cells,
    Column,
    Groups,
    Names,
    Query,
    Verdict,
)

_MODULES = [pair for part in (leaves, ranks, filters, queries, statistics) for pair in part.module]


class TableLanguage(Language):
    def find_inputs(self, questions: Path, named: Collection[str]) -> Inputs:
        return inputs.find_inputs(questions, named)

    def read_inputs(self, file: Path) -> Inputs:
        return inputs.read_inputs(file)

    def traits(self, value: Any, kind: str, input: Tables) -> Sequence[str]:
        return traits_of(value, input)

    def supplies(self, value: Any, wanted: Answer) -> bool | None:
        return value.supplies(wanted) if type(value) is Column else None

    def excerpt(self, input: Tables, question: str) -> Tables:
        return input if input.is_whole else Tables(input.database.excerpt(question))

    def original(self, input: Tables) -> Tables:
        """Modules that were added work on arrays, so they need all the rows in memory."""
        return input.held if self.added else input.live()

    def explain(self, steps: Sequence[Step], input: Tables) -> Mapping[str, Any]:
        fields: dict[str, Any] = {}
        if added := sorted({*self.added} & {step.module.name.partition("[")[0] for step in steps}):
            reason = f"the module '{added[0]}' was added to the language, and has no SQL"
            fields |= {"sql": None, "no_sql": reason}
        else:
            fields["sql"] = input.database.source.written(steps[-1].value.sql())
            fields |= {"columns": headers(steps), "formats": formats(steps[-1].value)}
        if labels := totals_left_out(steps, input):
            fields["left_out"] = labels
        if notes := partial_periods(steps, input) + chart_notes(steps, input):
            fields["notes"] = notes
        cells, count = cells_used(steps, input) if input.is_whole else ([], None)
        return fields | {"cells": cells, "cells_used": count}

    def reading(self, steps: Sequence[Step], input: Tables) -> str:
        return reading_of(steps, input)

    def doubt(self, steps: Sequence[Step], input: Tables) -> str | None:
        return unsettled_dates(steps, input) or chart_doubt(steps, input)

    def draw(self, file: Path, input: Tables, steps: Sequence[Step], out: Path) -> None:
        from progsmith.languages.charts.picture import save_png

        save_png(out, marked_picture(file, steps, input))

    def describe(self, value: Any, kind: str, input: Tables) -> str:
        return describe(value, input) or super().describe(value, kind, input)


_ANSWERS = Query, Groups, Aggregate, Verdict, Names, int, float, bool, Cells
_SETTINGS = {
    "builder.size": 6,
    "builder.beam": 20,
    "builder.try_beam": 12,
    "builder.margin": 10.0,
    "builder.brevity": 0.8,
    "builder.reworded": 4000,
    "builder.passes": 3,
    "graph.steps": 12,
}

language = TableLanguage("tables", input=Table, answers=_ANSWERS, settings=_SETTINGS)
language.generator(generate)
for _function, _options in _MODULES:
    language.module(**_options)(_function)
