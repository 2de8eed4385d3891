"""What a report may read of a run, and the sections that every run has."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, counted, figure, share, side_by_side, time_unit
from progsmith._report.markup import Content
from progsmith._report.plot import Axis, Plot
from progsmith.store import views
from progsmith.store.runs import StoredRun

Row = dict[str, Any]


class History:
    """The views of one run, as committed at one moment."""

    def __init__(self, run: StoredRun, connection: views.Connection) -> None:
        self.run = run
        self._connection = connection

    def rows(self, sql: str) -> list[Row]:
        return views.select(self._connection, sql)

    @property
    def on_examples(self) -> str:
        """What follows a score, to say how much it rests on."""
        count = self.rounds[-1]["validated"] if self.rounds else None
        return f", on {counted(count, 'example')}" if count else ""

    @cached_property
    def rounds(self) -> list[Row]:
        return self.rows(
            "SELECT * REPLACE (if(isfinite(validation), validation, NULL) AS validation) "
            "FROM rounds ORDER BY round"
        )


def learning_curves(history: History, metric: str, solved: str = "Solved") -> Section | None:
    """`metric` says what validation measures, and `solved` names the share that is solved."""
    rounds = history.rounds
    curves = {
        metric: [row["validation"] for row in rounds],
        solved: [_share_solved(row) for row in rounds],
    }
    curves = {name: ys for name, ys in curves.items() if any(y is not None for y in ys)}
    if not curves:
        return None
    elapsed = list(itertools.accumulate(row["seconds"] or 0 for row in rounds))
    unit, size = time_unit(elapsed[-1])
    numbers, times = [row["round"] for row in rounds], [seconds / size for seconds in elapsed]
    by_round = _plot(Axis.counting("Round", numbers), numbers, curves)
    by_time = _plot(Axis.counting(f"Time in rounds ({unit})", times, whole=False), times, curves)
    name, ys = next(iter(curves.items()))
    known = [(y, number) for y, number in zip(ys, numbers, strict=True) if y is not None]
    best, when = max(known, key=lambda pair: pair[0])
    lead = f"{name}: {share(known[-1][0])} after {counted(len(rounds), 'round')}"
    lead += f"{history.on_examples}."
    if share(best) != share(known[-1][0]):
        lead += f" The best, {share(best)}, was in round {when:,}."
    figures = figure("By round", by_round), figure("By time", by_time)
    return Section("Learning curves", lead, side_by_side(figures))


def _share_solved(row: Row) -> float | None:
    total = sum(row[pool] or 0 for pool in ("unmet", "unsolved", "solved"))
    return (row["solved"] or 0) / total if total else None


def _plot(axis: Axis, xs: Sequence[float], curves: dict[str, list[float | None]]) -> Element:
    key = dict(zip(curves, (draw.BLUE, draw.GREEN), strict=False))
    plot = Plot(axis, Axis.share(next(iter(curves)) if len(curves) == 1 else "Share"))
    plot.key = key if len(curves) > 1 else {}
    for name, ys in reversed(curves.items()):
        points = [(x, max(y, 0)) for x, y in zip(xs, ys, strict=True) if y is not None]
        plot.marked_line(points, key[name])
    plot.note(points[-1], share(points[-1][1]), draw.BLUE)
    return plot.drawn()


def failures(history: History, more: str = "", tables: Content = None) -> Section:
    [run] = history.rows("FROM runs")
    ending = "No error has stopped the run."
    if run["status"] == "failed":
        ending = f"The last command failed: {run['stop_reason'].rstrip('.')}."
    elif run["status"] == "interrupted":
        ending = "The run was interrupted, and can be resumed."
    return Section("Failures", f"{ending} {more}".strip(), tables)
