"""The language of questions about any database, of which a single table is the smallest."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from progsmith.data.databases.database import Database
from progsmith.languages.inputs import Inputs
from progsmith.languages.language import Language
from progsmith.languages.library import Step
from progsmith.languages.tables import inputs
from progsmith.languages.tables.evidence import cells_used, describe, fields_in
from progsmith.languages.tables.generator import generate
from progsmith.languages.tables.modules import filters, leaves, queries, ranks, statistics
from progsmith.languages.tables.tables import Table, Tables
from progsmith.languages.tables.traits import traits_of
from progsmith.languages.tables.values import Aggregate, Cells, Column, Names, Query, Rows, Verdict

_MODULES = [pair for part in (leaves, ranks, filters, queries, statistics) for pair in part.module]


class TableLanguage(Language):
    def find_inputs(self, questions: Path, named: Collection[str]) -> Inputs:
        return inputs.find_inputs(questions, named, _as_input)

    def read_inputs(self, file: Path) -> Inputs:
        return inputs.read_inputs(file, _as_input)

    def traits(self, value: Any, kind: str, input: Tables) -> Sequence[str]:
        return traits_of(value, input)

    def excerpt(self, input: Tables, question: str) -> Tables:
        return input if input.is_whole else Tables(input.database.excerpt(question))

    def original(self, input: Tables) -> Tables:
        """Modules that were added work on arrays, so they need all the rows in memory."""
        if len(self._declarations) > len(_MODULES):
            return input if input.is_whole else Tables(input.database.whole())
        return input.live()

    def explain(self, steps: Sequence[Step], input: Tables) -> Mapping[str, Any]:
        ours = {declared.name for declared in self._declarations if declared.code in dict(_MODULES)}
        fields: dict[str, Any] = {}
        if added := [n for step in steps if (n := step.module.name.partition("[")[0]) not in ours]:
            reason = f"the module '{added[0]}' was added to the language, and has no SQL"
            fields |= {"sql": None, "no_sql": reason}
        else:
            fields["sql"] = input.database.source.written(steps[-1].value.sql())
        fields["cells"], fields["cells_used"] = cells_used(steps, input) if input.is_whole else ([], None)
        return fields

    def doubt(self, steps: Sequence[Step], input: Tables) -> str | None:
        read = [e for step in steps if isinstance(step.value, Column) for e in step.value.expressions]
        read += [c for step in steps if isinstance(step.value, Rows) for c in step.value.choice.scope.conditions]
        for field in (field for expression in read for field in fields_in(expression)):
            if field.part == "dates" and input.column(field).has_ambiguous_dates:
                return f"the dates of '{field.column}' may have their day or their month first"
        return None

    def describe(self, value: Any, kind: str, input: Tables) -> str:
        return describe(value, input) or super().describe(value, kind, input)


def _as_input(database: Database) -> Tables:
    return Tables(database) if database.is_whole else Tables(database).live()


_ANSWERS = Query, Aggregate, Verdict, Names, int, float, bool, Cells
_SETTINGS = {"builder.size": 6, "builder.beam": 14, "builder.try_beam": 12, "graph.steps": 12}

language = TableLanguage("tables", input=Table, answers=_ANSWERS, settings=_SETTINGS)
language.generator(generate)
for _function, _options in _MODULES:
    language.module(**_options)(_function)
