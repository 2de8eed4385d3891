"""Circuit problems: their verdicts, their circuits, and the counterexamples on the way."""

import math
from collections import Counter
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, code, counted, figure, side_by_side, table
from progsmith._report.history import History, Row, failures, learning_curves
from progsmith._report.page import Contents
from progsmith._report.plot import Axis, Plot
from progsmith.jobs.circuits.schematic import schematic
from progsmith.languages.circuits.syntax import parse_term

_VERDICTS = {"Solved": draw.GREEN, "Infeasible": draw.BLUE, "Open": draw.GREY}
_CIRCUITS, _MAX_RULES, _MAX_BARS, _ROWS, _LETTERS = 4, 48, 20, 12, 160

_METHODS = """
    SELECT method AS "Method", count(*) FILTER (verdict = 'solved') AS "Solved",
           count(*) FILTER (minimal) AS "Proved least",
           count(*) FILTER (verdict = 'infeasible') AS "Infeasible"
    FROM problems WHERE verdict <> 'open' GROUP BY ALL ORDER BY count(*) DESC, method
"""
_REFUTED = """
    SELECT problem, candidate, candidates.round, program, score,
           list(inputs ORDER BY inputs) AS rows
    FROM counterexamples JOIN candidates USING (problem, candidate) GROUP BY ALL ORDER BY candidate
"""


def contents(history: History) -> Contents:
    problems = history.rows("FROM problems")
    solved = [row for row in problems if row["verdict"] == "solved"]
    sections = [
        _verdicts(history, problems),
        _circuits(solved),
        learning_curves(history, "Score", "Problems decided") if history.rounds[1:] else None,
        _circuit_sizes(solved),
        _counterexamples(history, problems),
        _failures(history, [row for row in problems if row["verdict"] == "open"]),
    ]
    counts = Counter(row["verdict"] for row in problems)
    headlines = {
        f"Solved, of {counted(len(problems), 'problem')}": f"{counts['solved']:,}",
        "Proved infeasible": f"{counts['infeasible']:,}",
        "Open": f"{counts['open']:,}",
    }
    return Contents("Score", sections, headlines)


def _verdicts(history: History, problems: list[Row]) -> Section:
    return Section(
        "Verdicts",
        "Solved means that Z3 has proved a circuit right, and that it lies in the grammar. "
        "Infeasible means that the grammar is proved to hold none.",
        side_by_side(
            figure("By the number of inputs", _by_inputs(problems)),
            table("By the method that decided", history.rows(_METHODS)),
        ),
    )


def _circuits(solved: list[Row]) -> Section | None:
    solved = sorted(solved, key=lambda row: -row["rules"])
    if not solved:
        return None
    small = [row for row in solved if row["rules"] <= _MAX_RULES]
    if not small:
        start = code(draw.shortened(solved[-1]["program"], 10 * _LETTERS))
        lead = "Every circuit is too large to draw. This is the smallest."
        return Section("Circuits", lead, figure(solved[-1]["problem"], start, _size(solved[-1])))
    drawn = (
        figure(row["problem"], schematic(parse_term(row["program"])), _size(row))
        for row in small[:_CIRCUITS]
    )
    lead = "The largest that fit a page. An input is written once for each use, at its depth."
    return Section("Circuits", lead, side_by_side(drawn))


def _circuit_sizes(solved: list[Row]) -> Section | None:
    solved = sorted(solved, key=lambda row: (row["rules"], row["problem"]))
    if len(solved) < 2:
        return None
    sizes = Axis.powers("Gates and leaves", solved[-1]["rules"])
    inputs = Axis.counting("Inputs", (row["inputs"] + 0.5 for row in solved))
    scatter = Plot(inputs, sizes, {"Proved least": draw.GREEN, "Perhaps not least": draw.ORANGE})
    for row in solved:
        colour = draw.GREEN if row["minimal"] else draw.ORANGE
        scatter.dot((row["inputs"], math.log10(row["rules"])), colour, 5, row["problem"])
    within = {math.log10(row["rules"]): count for count, row in enumerate(solved, 1)}
    tally = Plot(sizes, Axis.counting("Problems solved", [len(solved)]))
    tally.marked_line(list(within.items()), draw.GREEN)
    return Section(
        "Circuit sizes",
        f"The median circuit has {solved[len(solved) // 2]['rules']:,} gates and leaves.",
        side_by_side(
            figure("Size against inputs", scatter.drawn()),
            figure("Solved within each size", tally.drawn()),
        ),
    )


def _counterexamples(history: History, problems: list[Row]) -> Section | None:
    refuted = history.rows(_REFUTED)
    if not refuted:
        return None
    [(problem, count)] = Counter(row["problem"] for row in refuted).most_common(1)
    rows = [
        {
            "Round": row["round"],
            "Circuit": code(draw.shortened(row["program"], _LETTERS)),
            "Examples fitted": row["score"],
            "Wrong on": code(draw.shortened("; ".join(row["rows"]), _LETTERS)),
        }
        for row in refuted
        if row["problem"] == problem
    ]
    [verdict] = (row["verdict"] for row in problems if row["problem"] == problem)
    return Section(
        "Counterexamples",
        f"Z3 refuted {counted(len(refuted), 'proposal')}. The inputs that each got wrong joined "
        f"the examples for the next try. This problem had the most, {count:,}, and is {verdict}.",
        table(problem, rows[-_ROWS:]),
    )


def _failures(history: History, still_open: list[Row]) -> Section:
    rows = (
        {"Problem": row["problem"], "Inputs": row["inputs"], "Tries": row["tries"]}
        | {"Last method": row["method"], "Ran out of": row["ran_out"]}
        for row in sorted(still_open, key=lambda row: -row["tries"])[:_ROWS]
    )
    count = f"Problems still open: {len(still_open):,}."
    return failures(history, count, table("Open, most tried first", rows))


def _size(row: Row) -> str:
    least = ", which is proved the least" if row["minimal"] else ""
    return f"Size {row['rules']:,} in gates and leaves{least}. Found by {row['method']}."


def _by_inputs(problems: list[Row]) -> Element:
    """One bar holds all the problems of many inputs, or they would crowd out the rest."""
    counts = Counter((min(row["inputs"], _MAX_BARS), row["verdict"]) for row in problems)
    totals = Counter(min(row["inputs"], _MAX_BARS) for row in problems)
    title = f"Inputs (the last bar is {_MAX_BARS} or more)" if _MAX_BARS in totals else "Inputs"
    across = Axis.counting(title, [max(totals) + 0.5])
    plot = Plot(across, Axis.counting("Problems", totals.values()), _VERDICTS)
    for inputs in sorted(totals):
        plot.bar(inputs, [counts[inputs, verdict.lower()] for verdict in _VERDICTS])
    return plot.drawn()
