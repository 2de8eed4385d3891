"""Make sample data, and read or check data without learning from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, require_at_least, warn
from progsmith.common.files import require_data, writing_to
from progsmith.common.settings import gather
from progsmith.data.databases.places import as_place, is_picture
from progsmith.jobs.registry import (
    Named,
    adopt,
    built_in,
    choose_language,
    job_for,
    recognised_language,
)
from progsmith.jobs.run import PathLike


def generate(language: Named, out: PathLike, *, size: int | None = None, seed: int = 0) -> Path:
    """Write `size` sample examples into `out`, which must be a new or empty folder."""
    require_at_least(size=(size, 1), seed=(seed, 0))
    language, folder = adopt(language), Path(out)
    job = job_for(language)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder}: not empty. Choose a new folder, so that nothing is lost.")
        job.generate(language, folder, size or job.sample_of(language).size, seed)
    return folder


def check_language(language: Named, data: PathLike) -> None:
    """Test a language of your own on its data. Raise `InputError` with all that the search could
    trip on, such as a module that changes its argument.
    """
    name = choose_language(Path(data), language)
    if name in built_in():
        raise InputError(f"'{name}' is built in. Name your own language, or its file.")
    if broken := job_for(name).contract(name, Path(data)):
        raise InputError("\n".join(broken))


def check(
    data: Any,
    *,
    language: Named | None = None,
    fps: float | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Return what was read, with a list of `warnings`. Unusable data raises `InputError`.

    `data` may also be anything that the language "tables" takes as an input, with no questions.
    """
    if fps is None and _is_only_tables(where := as_place(data), language):
        from progsmith.languages.tables.inputs import read_inputs

        inputs = read_inputs(where)
        return {
            "language": "tables",
            "questions": 0,
            **inputs.contents(),
            "warnings": [*inputs.warnings],
        }
    language = choose_language(Path(data), language)
    job, changes = job_for(language), gather(config, settings, {})
    request = job.request(language, Path(data), changes=changes, flags={"--fps": fps})
    return {"language": language, **job.check(request)}


def _is_only_tables(where: Any, language: Named | None) -> bool:
    from progsmith.languages.tables.folder import is_bare

    if not isinstance(where, Path):
        return True
    if language not in (None, "tables") or not is_bare(require_data(where)):
        return False
    if not (claimed := None if language else recognised_language(where)):
        return True
    from progsmith.data.recordings.load import look_like_tracks

    return claimed == "poses" and not look_like_tracks(where)  # It claims any loose table.


def read_table(path: PathLike) -> Any:
    """Return a CSV, Excel or Parquet file as an Arrow table of its records, with typed columns.

    Of a workbook, it is the first visible sheet that has a table. A picture of a chart has a
    row for each mark.
    """
    if is_picture(Path(path)):
        from progsmith.languages.charts.table import chart_in, table_of

        chart = chart_in(require_data(Path(path)))
        doubts = (mark.warning for mark in chart.data if mark.doubt)
        warn(f"{path}: {note}" for note in (*chart.notes, *doubts))
        return table_of(chart)
    from progsmith.data.databases.files import read_files

    tables, source, _ = read_files([require_data(Path(path))])
    return source.arrow(next(iter(tables)))
