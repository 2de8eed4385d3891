"""All the settings of a formula run."""

from dataclasses import dataclass, field

from progsmith.languages.formulas.table import TableSettings
from progsmith.search.derivation.schedule import Schedule
from progsmith.search.derivation.settings import (
    GraphSettings,
    ProgramSettings,
    SearchSettings,
    SelectSettings,
)

SCHEDULE = Schedule(looks=1, first_keep=3, split_epochs=2, thorough=True, final_epochs=30)
_PROGRAM = ProgramSettings(depth=7, max_rules=15, cost_weight=0.003, epochs=6, refinements=50)
_GRAPH = GraphSettings(attempts=1, depth=4, epochs=4, rate=0.1)


@dataclass(frozen=True)
class FormulaSettings(SearchSettings):
    program: ProgramSettings = _PROGRAM
    graph: GraphSettings = _GRAPH
    select: SelectSettings = field(default_factory=lambda: SelectSettings(max_splits=8))
    data: TableSettings = field(default_factory=TableSettings)
