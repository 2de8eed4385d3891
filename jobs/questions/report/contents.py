"""The sections of a question run's report, in order, and those on its pools and failures."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, code, counted, figure, side_by_side, table
from progsmith._report.history import History, Row, failures, learning_curves
from progsmith._report.markup import Content, tag
from progsmith._report.page import Contents
from progsmith._report.plot import Axis, Plot
from progsmith.jobs.questions.report.graph import program_graph
from progsmith.jobs.questions.report.programs import learned_programs, program_sizes

_METRIC = "Validation accuracy"
_ROWS = 8
_UNSOLVED = f"""
    FROM questions WHERE pool = 'unsolved' ORDER BY tries DESC, accuracy, question_id LIMIT {_ROWS}
"""
_LEAST_TRUSTED = f"""
    SELECT question, questions.program, tries, sum(weight) AS trust
    FROM questions JOIN fits USING (search_id)
    GROUP BY ALL HAVING trust < 0.5 ORDER BY trust, question LIMIT {_ROWS}
"""
_TRIES = "SELECT count(*) AS made, count(*) FILTER (pool = 'unsolved') AS failed FROM searches"
_COLOURS = {"Solved": draw.GREEN, "Unsolved": draw.RED, "Unmet": draw.tint(draw.GREY, 0.6)}

_MOVES = """
    SELECT round, count(*) FILTER (pool = 'solved') AS solved,
           count(*) FILTER (pool = 'unsolved') AS unsolved
    FROM pool_events GROUP BY round ORDER BY round
"""


def contents(history: History) -> Contents:
    # Several sections read this view, and it is slow to derive.
    history.rows("CREATE TEMP TABLE questions AS FROM memory.main.questions")
    sizes = history.rows("SELECT pool, count(*) AS size FROM questions GROUP BY pool")
    pools, [tries] = {row["pool"]: row["size"] for row in sizes}, history.rows(_TRIES)
    sections = [
        learning_curves(history, _METRIC, "Questions solved"),
        _pools_over_time(history, pools),
        learned_programs(history),
        program_graph(history),
        program_sizes(history),
        _failures(history, tries, pools.get("unsolved", 0)),
    ]
    headlines = {
        f"Solved, of {sum(pools.values()):,} questions": f"{pools.get('solved', 0):,}",
        "Graph searches": f"{tries['made']:,}",
    }
    return Contents(_METRIC, sections, headlines)


def _failures(history: History, tries: Row, still_unsolved: int) -> Section:
    count = (
        f"Of {counted(tries['made'], 'search', 'searches')}, {tries['failed']:,} found no "
        f"program that fits. Questions still Unsolved: {still_unsolved:,}."
    )
    unsolved = (
        {
            "Question and best program": _asked(row),
            "Tries": row["tries"],
            "Accuracy": row["accuracy"],
        }
        for row in history.rows(_UNSOLVED)
    )
    least_trusted = (
        {"Question and program": _asked(row), "Tries": row["tries"], "Trust": row["trust"]}
        for row in history.rows(_LEAST_TRUSTED)
    )
    tables = [
        table("Unsolved, most tried first", unsolved),
        table("Solved, but perhaps by chance: the least trusted", least_trusted),
    ]
    return failures(history, count if tries["made"] else "", tables)


def _asked(row: Row) -> Content:
    return [tag("div", row["question"]), code(row["program"])]


def _pools_over_time(history: History, pools: Mapping[str, int]) -> Section | None:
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
