"""Read charts as the search sees them, for the benchmarks that look inside it."""

from collections.abc import Sequence
from pathlib import Path

from progsmith.jobs.questions.preparing import file_reader
from progsmith.languages.charts.language import language as charts
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.template_examples import as_templates
from progsmith.store.runs import Store
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers


def templated_charts(
    folder: Path, schema: dict, templates: Sequence[str] = (), store: Store | None = None
) -> Data:
    data = read_data(charts, folder, need_answers=True)
    return as_templates(charts, data, schema, templates, file_reader(Workers(0, Budget()), store))
