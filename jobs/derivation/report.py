"""The report of a derivation search: the programs that it scored, and its graph's weights."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, code, counted, figure, share, side_by_side, table
from progsmith._report.history import History, Row, failures, learning_curves
from progsmith._report.markup import tag
from progsmith._report.outline import Outline, read_outline, without_numbers
from progsmith._report.page import Contents
from progsmith._report.plot import Axis, Plot
from progsmith._report.trees import Box, frame, program_tree, tree_forms

_MAX_DOTS, _DEAD_ENDS = 2000, 8
_RULES_IN_A_BOX, _MAX_LEVELS, _BOX_WIDTH, _LINE = 4, 4, 172, 20
_MAX_ROUNDS, _MAX_RULES = 36, 24
_NAMES, _LEAST_CELL, _CELL_HEIGHT = 170, 26, 24

_Choices = Mapping[tuple[str, str], list[Row]]
"""The rules on offer at each node under each parent rule, heaviest first."""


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
        _derivation_weights(history, candidates),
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
    tree = figure(title, program_tree(chosen["program"], 1.6), text)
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


def _derivation_weights(history: History, candidates: list[Row]) -> Section | None:
    roots = history.rows("FROM derivations WHERE node = 'root' AND isfinite(weight) ORDER BY round")
    if not roots or len({row["behaviour"] for row in roots}) > 1:  # Each has a graph of its own.
        return None
    phases = {row["round"]: row["phase"] for row in history.rounds}
    round = _best_graph(candidates, sorted({row["round"] for row in roots}), phases)
    # Pruning reports the weights of the training before it again.
    roots = [row for row in roots if phases.get(row["round"] + 1) != "prune"] or roots
    choices = defaultdict(list)
    for row in history.rows(
        f"FROM derivations WHERE round = {round} AND isfinite(weight) ORDER BY weight DESC, rule"
    ):
        choices[row["node"], row["parent_rule"] or ""].append(row)
    return Section(
        "Derivation weights",
        "The search trains a weighted mix of all the rules that could fill each place in the "
        "program, and prunes the lightest. It then picks among those that are left.",
        [
            figure(
                f"The derivation graph in round {round:,}",
                tree_forms(_box(choices, "root", "", 1), 1.25),
                "Each box is a place in the program, and the boxes below it are the arguments of "
                "its heaviest rule. Grey rules were pruned in this round. The program was "
                "picked from this graph, and may have been simplified since.",
            ),
            figure(
                "The root's rules, round by round",
                draw.at_both_widths(partial(_heat_map, roots)),
                "Weights in percent. A grey cell was pruned in that round. A column that is full "
                "again begins a new attempt.",
            ),
        ],
    )


def _best_graph(candidates: list[Row], rounds: list[int], phases: Mapping[int, str]) -> int:
    """Return the last of these rounds before the best program that came straight from a graph."""
    raw = (
        c for c in candidates if phases.get(c["round"]) not in ("simplify", "refine", "fine-tune")
    )
    best = min(raw, key=lambda candidate: candidate["penalty"], default={"round": rounds[-1]})
    return max((round for round in rounds if round <= best["round"]), default=rounds[0])


def _box(choices: _Choices, node: str, parent_rule: str, level: int) -> Box:
    rows = choices.get((node, parent_rule), [])
    shown = rows[:_RULES_IN_A_BOX]
    height = 8 + _LINE * (len(shown) + (rows != shown))
    shapes = [frame(_BOX_WIDTH, height, draw.GREY)]
    for at, row in enumerate(shown):
        y, ink = 4 + _LINE * (at + 0.5), draw.INK if row["kept"] else draw.MUTED
        fill = draw.tint(draw.BLUE, 0.35) if row["kept"] else draw.tint(draw.GREY, 0.6)
        width = max((_BOX_WIDTH - 8) * row["weight"], 1)
        shapes += [
            tag("rect", x=4, y=y - 9, width=width, height=18, rx=3, fill=fill),
            draw.label(9, y, draw.shortened(row["rule"], 17), font_family=draw.MONO, fill=ink),
            draw.label(_BOX_WIDTH - 8, y, f"{row['weight']:.0%}", "end", fill=ink),
        ]
    if rows != shown:
        more = f"{len(rows) - len(shown)} more"
        shapes.append(draw.label(9, height - 14, more, fill=draw.MUTED))
    heaviest = rows[0]["rule"] if rows and level < _MAX_LEVELS else None
    below = sorted(n for n, rule in choices if rule == heaviest and n.rpartition("/")[0] == node)
    children = [_box(choices, child, heaviest or "", level + 1) for child in below]
    return Box(_BOX_WIDTH, height, shapes, children)


def _heat_map(roots: list[Row], page: int) -> Element:
    """Rounds that do not fit across go on in another panel below."""
    rounds = sorted({row["round"] for row in roots})[:_MAX_ROUNDS]
    totals: dict[str, float] = defaultdict(float)
    for row in roots:
        totals[row["rule"]] += row["weight"]
    rules = sorted(totals, key=lambda rule: (-totals[rule], rule))[:_MAX_RULES]
    room = page - _NAMES - 10
    across = math.ceil(len(rounds) / math.ceil(len(rounds) / (room // _LEAST_CELL)))
    width, tall = min(48, room / across), _CELL_HEIGHT * len(rules) + 50
    parts = [rounds[at : at + across] for at in range(0, len(rounds), across)]
    panels = (
        tag("g", _panel(roots, rules, part, width), transform=f"translate(0 {at * tall})")
        for at, part in enumerate(parts)
    )
    return draw.drawing(_NAMES + width * across + 10, len(parts) * tall, panels)


def _panel(roots: list[Row], rules: list[str], rounds: list[int], width: float) -> list[Element]:
    left, height = _NAMES, _CELL_HEIGHT
    shapes = [
        draw.label(left - 10, height * (at + 0.5), draw.shortened(rule, 20), "end")
        for at, rule in enumerate(rules)
    ]
    shapes = [tag("g", shapes, font_family=draw.MONO)]
    for row in roots:
        if row["round"] in rounds and row["rule"] in rules:
            x, y = left + width * rounds.index(row["round"]), height * rules.index(row["rule"])
            weight = row["weight"]
            fill = draw.tint(draw.BLUE, 0.08 + 0.92 * weight) if row["kept"] else "#d5d7db"
            ink = draw.WHITE if row["kept"] and weight > 0.6 else draw.INK
            shapes += [
                tag("rect", x=x + 1, y=y + 1, width=width - 2, height=height - 2, rx=3, fill=fill),
                draw.label(x + width / 2, y + 12, f"{100 * weight:.0f}", "middle", fill=ink),
            ]
    bottom, right = height * len(rules) + 14, left + width * len(rounds)
    shapes += [
        draw.label(left + width * (at + 0.5), bottom, str(round), "middle", fill=draw.MUTED)
        for at, round in enumerate(rounds)
    ]
    title = draw.label((left + right) / 2, bottom + 22, "Round", "middle")
    return [tag("g", shapes, font_size=12), title]
