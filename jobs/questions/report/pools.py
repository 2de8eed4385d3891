"""How questions moved between the pools."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, figure, side_by_side
from progsmith._report.history import History, Row
from progsmith._report.plot import Axis, Plot

_COLOURS = {"Solved": draw.GREEN, "Unsolved": draw.RED, "Unmet": draw.tint(draw.GREY, 0.6)}

_MOVES = """
    SELECT round, count(*) FILTER (pool = 'solved') AS solved,
           count(*) FILTER (pool = 'unsolved') AS unsolved
    FROM pool_events GROUP BY round ORDER BY round
"""


def pools_over_time(history: History, pools: Mapping[str, int]) -> Section | None:
    if not pools or not history.rounds:
        return None
    sizes = ", ".join(f"{pools.get(pool.lower(), 0):,} {pool}" for pool in _COLOURS)
    return Section(
        "Pools over time",
        "A question is Unmet until it is first searched, and then Solved if a program fits its "
        f"answers, or else Unsolved. There are now {sizes}.",
        side_by_side(
            figure("Questions in each pool", _sizes(history.rounds)),
            figure("Moves in each round", _moves(history.rows(_MOVES), len(history.rounds))),
        ),
    )


def _sizes(rounds: list[Row]) -> Element:
    totals = [row["unmet"] + row["unsolved"] + row["solved"] for row in rounds]
    rounds = [{"round": 0, "unmet": totals[0], "unsolved": 0, "solved": 0}, *rounds]
    numbers = [row["round"] for row in rounds]
    plot = Plot(Axis.counting("Round", numbers), Axis.counting("Questions", totals), _COLOURS)
    plot.stack(numbers, {pool: [row[pool.lower()] for row in rounds] for pool in _COLOURS})
    return plot.drawn()


def _moves(moves: list[Row], rounds: int) -> Element:
    plot = Plot(
        Axis.counting("Round", [rounds + 0.5]),
        Axis.counting("Questions", (row["solved"] + row["unsolved"] for row in moves)),
        {"Into Solved": draw.GREEN, "Into Unsolved": draw.RED},
    )
    for row in moves:
        plot.bar(row["round"], [row["solved"], row["unsolved"]])
    return plot.drawn()
