"""Draw a graph of programs in columns, by the number of mutations from a seed."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.blocks import counted, share
from progsmith._report.history import Row

_MAX_NODES, _MAX_UNSCORED_CHILDREN = 90, 5
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 1130, 110, 50, 70, 52
_BRIDGE = draw.tint(draw.RED, 0.35)

Nodes = Mapping[int, Row]


def lineage(nodes: Nodes, number: int) -> list[int]:
    """Return the nodes from a seed down to this one."""
    path = [number]
    while (parent := nodes[path[0]]["parent"]) is not None and parent not in path:
        path.insert(0, parent)
    return path


def outcome(node: Row) -> str:
    if node["accuracy"] is not None:
        return share(node["accuracy"])
    return "ill typed" if node["mismatches"] else "fails" if node["visits"] else "not run"


def draw_graph(nodes: Nodes, edges: Sequence[Row], path: Sequence[int]) -> tuple[Element, int]:
    """Return the picture, and how many nodes it has room for."""
    grid = _grid({number: nodes[number] for number in _worth_drawing(nodes, path)})
    columns, rows = (max(values) for values in zip(*grid.values(), strict=True))
    across, down = (_WIDTH - _LEFT - _RIGHT) / max(columns, 1), min(44, 480 / max(rows, 1))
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
        for n in range(0, int(columns) + 1, 1 + int(columns) // 30)
    ]
    scale.append(draw.label(_WIDTH / 2, height - 12, "Mutations from the seed", "middle"))
    key = {"Accuracy 100%": _shade(1), "50%": _shade(0.5), "0%": _shade(0)}
    key |= {"Not run, or fails": draw.GREY, "Ill typed": _BRIDGE, "Seed to winner": draw.ORANGE}
    shapes = [links, dots, seeds, scale, _steps(nodes, at, path), draw.legend(_LEFT, 12, key)]
    return draw.drawing(_WIDTH, height, shapes), len(at)


def _worth_drawing(nodes: Nodes, path: Sequence[int]) -> list[int]:
    """Keep the path and the seeds; then the most accurate and visited, with their ancestors."""
    kept = {*path, *(number for number, node in nodes.items() if node["parent"] is None)}
    unscored: Counter[int] = Counter()
    for number in sorted(nodes, key=lambda n: (-(nodes[n]["accuracy"] or 0), -nodes[n]["visits"])):
        parent = nodes[number]["parent"]
        unscored[parent] += nodes[number]["accuracy"] is None
        is_filler = nodes[number]["accuracy"] is None and unscored[parent] > _MAX_UNSCORED_CHILDREN
        if len(kept) < _MAX_NODES and not is_filler:
            kept.update(lineage(nodes, number))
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
        return draw.dot(
            *point, radius * 0.7, _tip(node), fill=_BRIDGE if node["mismatches"] else draw.GREY
        )
    return draw.dot(*point, radius, _tip(node), fill=_shade(node["accuracy"]), stroke=draw.BLUE)


def _shade(accuracy: float) -> str:
    return draw.tint(draw.BLUE, 0.15 + 0.85 * accuracy)


def _tip(node: Row) -> str:
    return f"{node['program']}\n{outcome(node)}; {counted(node['visits'], 'visit')}"
