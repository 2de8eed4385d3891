"""Learning curves, by round and by time."""

import itertools
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, counted, figure, share, side_by_side, time_unit
from progsmith._report.history import History, Row
from progsmith._report.plot import Axis, Plot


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
