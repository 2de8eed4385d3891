"""Read charts as the search sees them, for the benchmarks that look inside it."""

from collections.abc import Sequence
from pathlib import Path

from progsmith.jobs.questions.reading import reading_on
from progsmith.languages.charts.language import language as charts
from progsmith.languages.dataset import Data, read_data
from progsmith.languages.template_examples import pose
from progsmith.store.runs import Store
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers


def posed_charts(
    folder: Path, schema: dict, templates: Sequence[str] = (), store: Store | None = None
) -> Data:
    data = read_data(charts, folder, need_answers=True)
    return pose(charts, data, schema, templates, reading_on(Workers(0, Budget()), store))
