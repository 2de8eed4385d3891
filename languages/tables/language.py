"""The language of questions about any table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from progsmith.data.tables.formats import SUFFIXES
from progsmith.languages.inputs import TableReader
from progsmith.languages.language import Language
from progsmith.languages.library import Step
from progsmith.languages.tables.answers import same_answer
from progsmith.languages.tables.evidence import cells_used, describe
from progsmith.languages.tables.generator import generate
from progsmith.languages.tables.modules import leaves, results, rows
from progsmith.languages.tables.modules.declaring import Cells
from progsmith.languages.tables.sql import NoSql, sql_of
from progsmith.languages.tables.table import Table

if TYPE_CHECKING:
    from progsmith.data.tables.table import Table as File


class Tables(Language):
    def same_answer(self, given: Any, wanted: Any) -> bool:
        return same_answer(given, wanted)

    def traits(self, value: Any, kind: str, input: Table) -> tuple[str, ...]:
        if kind != "Rows":
            return ()
        count = value.bit_count()
        if value == input.records:
            return ("all rows",)
        return (("empty", "single", "pair")[count] if count < 3 else "several",)

    def excerpt(self, input: Table, question: str) -> Table:
        from progsmith.languages.tables.excerpt import excerpt

        return excerpt(input, question)

    def explain(self, steps: Sequence[Step], input: Table) -> Mapping[str, Any]:
        cells, count = cells_used(steps, input)
        try:
            sql: dict[str, Any] = {"sql": sql_of(steps, input)}
        except NoSql as reason:
            sql = {"sql": None, "no_sql": str(reason)}
        return sql | {"cells": cells, "cells_used": count}

    def describe(self, value: Any, kind: str, input: Table) -> str:
        return describe(value, kind, input) or super().describe(value, kind, input)


def _convert(file: "File") -> tuple[Table, list[str]]:
    from progsmith.languages.tables.loading import table_of  # Workers do without Arrow.

    return table_of(file), file.head.notes(file.used_columns)


_SETTINGS = {"builder.size": 4, "builder.try_beam": 12, "graph.steps": 48}

language = Tables("tables", input=Table, answers=[int, float, bool, Cells], settings=_SETTINGS)
language.reader(*SUFFIXES)(TableReader(_convert))
language.generator(generate)
for _function, _options in [*leaves.module, *rows.module, *results.module]:
    language.module(**_options)(_function)
