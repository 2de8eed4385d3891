"""Whole programs that were scored: the chosen one, and the trade of size against score."""

from collections.abc import Callable, Sequence
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, code, counted, figure, share, side_by_side, table
from progsmith._report.history import History, Row, failures, learning_curves
from progsmith._report.markup import tag
from progsmith._report.outline import Outline, read_outline, without_numbers
from progsmith._report.page import Contents
from progsmith._report.plot import Axis, Plot
from progsmith._report.trees import program_tree
from progsmith.jobs.derivation.graph_report import derivation_weights

_MAX_DOTS, _DEAD_ENDS = 2000, 8


def contents(
    history: History,
    metric: str,
    classes: Sequence[object] = (),
    listing: Sequence[str] = (),
    outline: Callable[[str], str] = without_numbers,
) -> Contents:
    """`classes` are the labels that a classifier tells apart, and `listing` is its program."""
    candidates = history.rows("FROM candidates WHERE isfinite(score) ORDER BY candidate")
    candidates = [row | {"outline": outline(row["program"])} for row in candidates]
    winners = [row for row in candidates if row["chosen"]]
    chosen = winners[0] if len(winners) == 1 else None  # Each of several targets has its own.
    headlines = {"Rules in the program": f"{chosen['rules']:,}"} if chosen else {}
    headlines |= {"Candidates scored": f"{len(candidates):,}"} if candidates else {}
    sections = [
        _chosen_program(chosen, metric, classes, listing) if chosen else None,
        learning_curves(history, metric),
        _size_against_score(candidates, chosen, metric) if chosen else None,
        derivation_weights(history, candidates),
        failures(history, tables=_dead_ends(candidates, chosen) if chosen else None),
    ]
    return Contents(metric, sections, headlines)


def _chosen_program(
    chosen: Row, metric: str, labels: Sequence[object], listing: Sequence[str]
) -> Section:
    lead = f"It has {counted(chosen['rules'], 'rule')}, and was found in round {chosen['round']:,}."
    classes = [f"“{name}”" for name in labels]
    if len(classes) == 2:
        lead += f" A positive result means {classes[1]}, and a negative one {classes[0]}."
    elif classes:
        lead += f" It scores each of {', '.join(classes)}; the highest wins."
    title = f"{metric} {share(chosen['score'])}"
    text = tag("pre", "\n".join(listing)) if listing else code(chosen["program"])
    if listing and not (read_outline(chosen["program"]) or Outline("")).arguments:
        return Section("The learned program", lead, figure(title, text))
    tree = figure(title, draw.enlarged(program_tree(chosen["program"]), 1.6), text)
    return Section("The learned program", f"{lead} Values flow from the leaves up.", tree)


def _size_against_score(candidates: list[Row], chosen: Row, metric: str) -> Section:
    front = _front(candidates, chosen)
    plot = Plot(
        Axis.counting("Rules in the program", (row["rules"] + 0.5 for row in candidates)),
        Axis.share(metric),
        {"Chosen": draw.ORANGE, "Beats all smaller": draw.BLUE, "Other": draw.GREY},
    )
    for row in candidates[:: 1 + len(candidates) // _MAX_DOTS]:
        plot.dot(_point(row), draw.GREY, 4, row["outline"])
    plot.line([_point(row) for row in front], draw.BLUE)
    for row in front:
        colour, radius = (draw.ORANGE, 8) if row is chosen else (draw.BLUE, 5)
        plot.dot(_point(row), colour, radius, row["outline"])
    rows = (
        {
            "Rules": row["rules"],
            "Score": row["score"],
            "Outline": tag("mark" if row is chosen else "span", code(row["outline"])),
        }
        for row in front
    )
    return Section(
        "Size against score",
        "The search charges for each rule, so a larger program must earn its size. It also weighs "
        "how sure a program is, so the chosen one need not have the best score of its size.",
        side_by_side(
            figure(counted(len(candidates), "candidate"), plot.drawn()),
            table("The best of each size", rows),
        ),
    )


def _dead_ends(candidates: list[Row], chosen: Row) -> Element | None:
    by_score = sorted(candidates, key=lambda row: row["score"])
    best_of_shape = {row["outline"]: row for row in by_score}
    worst = sorted(best_of_shape.items(), key=lambda pair: pair[1]["score"])[:_DEAD_ENDS]
    rows = (
        {"Outline": code(shape), "Round": row["round"], "Rules": row["rules"], "Best": row["score"]}
        for shape, row in worst
        if row["score"] < chosen["score"]
    )
    return table("Dead ends: the shapes that scored worst", rows)


def _front(candidates: list[Row], chosen: Row) -> list[Row]:
    """Return the chosen candidate, and each that scores above all others of its size or less."""
    front: list[Row] = []
    for row in sorted(candidates, key=lambda row: (row["rules"], -row["score"], row is not chosen)):
        if row is chosen or all(row["score"] > smaller["score"] for smaller in front):
            front.append(row)
    return front


def _point(row: Row) -> draw.Point:
    return row["rules"], max(row["score"], 0)  # An R² can be far below the axis.
