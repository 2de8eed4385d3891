"""What went wrong: an error that stopped the run, and whatever its job has to add."""

from progsmith._report.blocks import Section
from progsmith._report.history import History
from progsmith._report.markup import Content


def failures(history: History, more: str = "", tables: Content = None) -> Section:
    [run] = history.rows("FROM runs")
    ending = "No error has stopped the run."
    if run["status"] == "failed":
        ending = f"The last command failed: {run['stop_reason'].rstrip('.')}."
    elif run["status"] == "interrupted":
        ending = "The run was interrupted, and can be resumed."
    return Section("Failures", f"{ending} {more}".strip(), tables)
