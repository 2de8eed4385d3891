"""One question's graph of programs, with the path from its seed to its winner."""

import difflib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import Section, counted, figure, share, table
from progsmith._report.history import History, Row
from progsmith._report.markup import Content, tag

_SEARCHES_TO_CHOOSE_FROM = 200
_LONG_ENOUGH = 5

# A program that is not trusted may fit by chance. Only a search that took steps has mutants.
_SEARCHES = f"""
    SELECT search_id, round, question, searches.program, pool, steps,
           coalesce(weight, 0) >= 0.5 AS is_trusted
    FROM searches LEFT JOIN fits USING (search_id, program)
    ORDER BY is_trusted DESC, steps > 0 DESC, pool = 'solved' DESC, stop_reason = 'perfect' DESC,
             search_id DESC
    LIMIT {_SEARCHES_TO_CHOOSE_FROM}
"""
_MAX_NODES, _MAX_UNSCORED_CHILDREN = 90, 5
_LEFT, _RIGHT, _TOP, _BOTTOM = 110, 50, 76, 52
_BRIDGE = draw.tint(draw.RED, 0.35)

Nodes = Mapping[int, Row]


def program_graph(history: History) -> Section | None:
    searches = {row["search_id"]: row for row in history.rows(_SEARCHES)}
    if not searches:
        return None
    graphs: dict[int, dict[int, Row]] = {}
    ids = ", ".join(map(str, searches))
    for row in history.rows(f"FROM nodes WHERE search_id IN ({ids}) ORDER BY search_id, node"):
        graphs.setdefault(row["search_id"], {})[row["node"]] = row
    paths = {
        search: _lineage(nodes, number)
        for search, nodes in graphs.items()
        for number, node in nodes.items()
        if node["program"] == searches[search]["program"]
    }
    if not paths:
        return None

    def interest(search: int) -> tuple[bool, bool, bool, int, int]:
        nodes, path = graphs[search], paths[search]
        gained = (nodes[path[-1]]["accuracy"] or 0) > (nodes[path[0]]["accuracy"] or 0)
        trusted, solved = searches[search]["is_trusted"], searches[search]["pool"] == "solved"
        return trusted, solved, gained, min(len(path), _LONG_ENOUGH), len(nodes)

    chosen = max(paths, key=interest)
    edges = history.rows(f"FROM edges WHERE search_id = {chosen} ORDER BY edge")
    return _section(searches[chosen], graphs[chosen], edges, paths[chosen])


def _section(search: Row, nodes: dict[int, Row], edges: list[Row], path: list[int]) -> Section:
    mutations = {(edge["target"], edge["source"]): edge["mutation"] for edge in edges}
    mutations |= {(edge["source"], edge["target"]): edge["mutation"] for edge in edges}
    seed = f"the {nodes[path[0]]['origin']} seed"
    story = f"is {counted(len(path) - 1, 'mutation')} from {seed}" if path[1:] else f"was {seed}"
    steps = (
        {
            "Step": step,
            "Made by": mutations.get((before, number), "seed"),
            "Program": tag("code", _changes(nodes[before]["program"], nodes[number]["program"])),
            "Accuracy": _outcome(nodes[number]),
        }
        for step, (before, number) in enumerate(zip([path[0], *path], path, strict=False))
    )
    kept = {number: nodes[number] for number in _worth_drawing(nodes, path)}
    picture, drawn = draw.at_both_widths(partial(_draw_graph, kept, edges, path)), len(kept)
    caption = (
        f"Round {search['round']:,}: {counted(search['steps'], 'step')} of search, and "
        f"{counted(len(nodes), 'program')} kept"
        f"{f', of which {drawn:,} are drawn' if drawn < len(nodes) else ''}. "
        "Point at a dot to read its program."
    )
    return Section(
        "From seed to winner",
        "Each dot is a program, and each line inserts, deletes or swaps one module. Here the "
        f"{'winner' if search['pool'] == 'solved' else 'best program'} {story}. This search was "
        "picked for its long path, so it may not be typical.",
        [figure(search["question"], picture, caption), table("The path", steps)],
    )


def _changes(before: str, after: str) -> Iterator[Content]:
    """Yield the later program, with the modules that are new in it marked."""
    old, new = (re.split(r"([(), ]+)", program) for program in (before, after))
    blocks = difflib.SequenceMatcher(None, old[::2], new[::2]).get_matching_blocks()
    same = {start + offset for _, start, size in blocks for offset in range(size)}
    for at, token in enumerate(new):
        yield token if at % 2 or at // 2 in same or not token else tag("mark", token)


def _lineage(nodes: Nodes, number: int) -> list[int]:
    """Return the nodes from a seed down to this one."""
    path = [number]
    while (parent := nodes[path[0]]["parent"]) is not None and parent not in path:
        path.insert(0, parent)
    return path


def _outcome(node: Row) -> str:
    if node["accuracy"] is not None:
        return share(node["accuracy"])
    return "ill typed" if node["mismatches"] else "fails" if node["visits"] else "not run"


def _draw_graph(nodes: Nodes, edges: Sequence[Row], path: Sequence[int], width: int) -> Element:
    """Draw the nodes in columns, by their mutations from a seed."""
    grid = _grid(nodes)
    columns, rows = (max(values) for values in zip(*grid.values(), strict=True))
    across, down = (width - _LEFT - _RIGHT) / max(columns, 1), min(44, 480 / max(rows, 1))
    at = {n: (_LEFT + column * across, _TOP + row * down) for n, (column, row) in grid.items()}
    height = _TOP + rows * down + _BOTTOM + 16
    family = [(nodes[n]["parent"], n) for n in at if nodes[n]["parent"] in at]
    pairs = {(edge["source"], edge["target"]) for edge in edges} - set(family)
    links = [draw.line([at[a], at[b]], draw.FAINT) for a, b in sorted(pairs) if {a, b} <= at.keys()]
    links += [draw.curve(at[a], at[b], draw.GREY, 1, across=True) for a, b in family]
    links += [
        draw.curve(at[a], at[b], draw.ORANGE, 4, across=True) for a, b in itertools.pairwise(path)
    ]
    dots = [_dot(nodes[n], at[n], min(max(down / 2, 4), 7)) for n in at if n not in path]
    seeds = [
        draw.label(at[n][0] - 18, at[n][1], nodes[n]["origin"], "end")
        for n in at
        if nodes[n]["parent"] is None
    ]
    scale = [
        draw.label(_LEFT + n * across, height - 34, str(n), "middle", fill=draw.MUTED)
        for n in range(0, int(columns) + 1, 1 + int(30 / across))
    ]
    scale.append(draw.label(width / 2, height - 12, "Mutations from the seed", "middle"))
    key = {"Accuracy 100%": _shade(1), "50%": _shade(0.5), "0%": _shade(0)}
    key |= {"Not run, or fails": draw.GREY, "Ill typed": _BRIDGE, "Seed to winner": draw.ORANGE}
    shapes = [links, dots, seeds, scale, _steps(nodes, at, path), draw.legend(4, width, key)]
    return draw.drawing(width, height, shapes)


def _worth_drawing(nodes: Nodes, path: Sequence[int]) -> list[int]:
    """Keep the path and the seeds; then the most accurate and visited, with their ancestors."""
    kept = {*path, *(number for number, node in nodes.items() if node["parent"] is None)}
    unscored: Counter[int] = Counter()
    for number in sorted(nodes, key=lambda n: (-(nodes[n]["accuracy"] or 0), -nodes[n]["visits"])):
        parent = nodes[number]["parent"]
        unscored[parent] += nodes[number]["accuracy"] is None
        is_filler = nodes[number]["accuracy"] is None and unscored[parent] > _MAX_UNSCORED_CHILDREN
        if len(kept) < _MAX_NODES and not is_filler:
            kept.update(_lineage(nodes, number))
    return sorted(kept)


def _grid(nodes: Nodes) -> dict[int, draw.Point]:
    """Give each leaf a row of its own, and put each parent level with its children's middle."""
    children: dict[int | None, list[int]] = defaultdict(list)
    for number, node in nodes.items():
        children[node["parent"]].append(number)
    rows, grid = itertools.count(), {}

    def place(number: int, column: int) -> float:
        below = [place(child, column + 1) for child in children[number]]
        grid[number] = float(column), (below[0] + below[-1]) / 2 if below else next(rows)
        return grid[number][1]

    for seed in children[None]:
        place(seed, 0)
        next(rows)  # Room for its label.
    return grid


def _steps(nodes: Nodes, at: Mapping[int, draw.Point], path: Sequence[int]) -> Iterator[Element]:
    for step, number in enumerate(path):
        (x, y), tip = at[number], _tip(nodes[number])
        yield draw.dot(x, y, 12, tip, fill=draw.ORANGE, stroke=draw.WHITE, stroke_width=2)
        yield draw.label(x, y, str(step), "middle", font_weight="bold", pointer_events="none")
    yield draw.label(x, y - 24, "winner", "middle", font_weight="bold")


def _dot(node: Row, point: draw.Point, radius: float) -> Element:
    if node["accuracy"] is None:
        fill = _BRIDGE if node["mismatches"] else draw.GREY
        return draw.dot(*point, radius * 0.7, _tip(node), fill=fill)
    return draw.dot(*point, radius, _tip(node), fill=_shade(node["accuracy"]), stroke=draw.BLUE)


def _shade(accuracy: float) -> str:
    return draw.tint(draw.BLUE, 0.15 + 0.85 * accuracy)


def _tip(node: Row) -> str:
    return f"{node['program']}\n{_outcome(node)}; {counted(node['visits'], 'visit')}"
