"""Draw a tree of boxes with the root at the top, or as a nested list where that is too wide."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.markup import Content, tag
from progsmith._report.outline import Outline, read_outline

_GAP, _MARGIN = 14, 4
_SIZE, _DETAIL_SIZE, _LINE, _PADDING = 13, 11.5, 15, 10
_MAX_LETTERS, _MAX_TERMS = 40, 12


@dataclass(frozen=True)
class Box:
    """A node of a tree. Its shapes are drawn from its own top left corner."""

    width: float
    height: float
    shapes: Content
    children: Sequence["Box"] = ()
    role: str = ""
    """Written on the line from its parent."""
    text: Element | None = None
    """The same as HTML, which can wrap."""


def frame(width: float, height: float, colour: str) -> Element:
    fill, stroke = draw.tint(colour, 0.1), draw.tint(colour, 0.6)
    return tag("rect", width=width, height=height, rx=6, fill=fill, stroke=stroke)


def tree_forms(root: Box, scale: float = 1) -> list[Element]:
    return [draw.enlarged(_drawn(root), scale), tag("ul", _item(root), class_="tree")]


def _item(box: Box) -> Element:
    below = tag("ul", map(_item, box.children)) if box.children else None
    if box.text is not None:
        return tag("li", box.role and f"{box.role} ", box.text, below)
    shapes = tag("g", box.shapes, transform="translate(1 1)", font_size=12)
    return tag("li", draw.drawing(box.width + 2, box.height + 2, shapes), below)


def _drawn(root: Box) -> Element:
    placed = _place(root)
    left = min(x - box.width / 2 for box, x, _, _ in placed) - _MARGIN
    width = max(x + box.width / 2 for box, x, _, _ in placed) + _MARGIN - left
    height = max(y + box.height for box, _, y, _ in placed) + 2 * _MARGIN
    links, boxes = [], []
    for box, x, y, (parent_x, parent_y) in placed:
        if box is not root:
            links.append(draw.curve((parent_x, parent_y), (x, y), draw.GREY, 1.5))
        if box.role:
            side, anchor = (-8, "end") if x < parent_x else (8, "start")
            links.append(draw.label(x + side, y - 10, box.role, anchor, fill=draw.MUTED))
        boxes.append(tag("g", box.shapes, transform=f"translate({x - box.width / 2:.1f} {y:.1f})"))
    shifted = tag("g", links, boxes, transform=f"translate({-left:.1f} {_MARGIN})", font_size=12)
    return draw.drawing(width, height, shifted)


_Placed = tuple[Box, float, float, draw.Point]
"""A box, the middle of its top, and where the line to it starts."""


def _place(box: Box) -> list[_Placed]:
    """Push each subtree as far left as its elder siblings allow, and centre the box above them."""
    below: list[_Placed] = []
    middles: list[float] = []
    for child in box.children:
        subtree = _place(child)
        shift = max(
            (
                x0 + elder.width / 2 + _GAP - (x1 - younger.width / 2)
                for elder, x0, y0, _ in below
                for younger, x1, y1, _ in subtree
                if y0 < y1 + younger.height + 3 * _GAP and y1 < y0 + elder.height + 3 * _GAP
            ),
            default=0,
        )
        below += _moved(subtree, shift, 0)
        middles.append(shift)
    if not below:
        return [(box, 0, 0, (0, 0))]
    drop = box.height + (_GAP if len(middles) == 1 else 3 * _GAP)
    below = _moved(below, -(middles[0] + middles[-1]) / 2, drop)
    joined = [(b, x, y, (0, box.height) if y == drop else start) for b, x, y, start in below]
    return [(box, 0, 0, (0, 0)), *joined]


def _moved(placed: Sequence[_Placed], dx: float, dy: float) -> list[_Placed]:
    return [(box, x + dx, y + dy, (px + dx, py + dy)) for box, x, y, (px, py) in placed]


def program_tree(program: str, scale: float = 1) -> list[Element]:
    """Return the forms of a tree or, for a program that cannot be drawn, its text."""
    outline = read_outline(program)
    return [tag("pre", program)] if outline is None else outline_tree(outline, scale)


def outline_tree(outline: Outline, scale: float = 1) -> list[Element]:
    return tree_forms(_box(outline, draw.ORANGE), scale)


def _box(node: Outline, colour: str | None = None) -> Box:
    name = draw.shortened(node.name, _MAX_LETTERS)
    terms = [draw.shortened(term, _MAX_LETTERS) for term in node.terms if term]
    if len(terms) > _MAX_TERMS:
        terms[_MAX_TERMS - 1 :] = [f"… {len(terms) - _MAX_TERMS + 1} more"]
    beside = f" {terms.pop()}" if len(terms) == 1 else ""
    widths = [draw.mono_width(term, _DETAIL_SIZE) for term in terms]
    width = max([draw.mono_width(name + beside, _SIZE), *widths]) + 2 * _PADDING
    height = 26 + _LINE * len(terms) + (4 if terms else 0)
    title = draw.label(width / 2, 13, name, "middle", font_size=_SIZE)
    title.append(tag("tspan", beside, font_weight="bold", fill=draw.BLUE))
    lines = [
        draw.label(_PADDING, 32 + _LINE * at, term, font_size=_DETAIL_SIZE, fill=draw.MUTED)
        for at, term in enumerate(terms)
    ]
    border = frame(width, height, colour or (draw.BLUE if node.arguments else draw.GREEN))
    shapes = [border, tag("g", title, lines, font_family=draw.MONO)]
    style = f"background: {border.get('fill')}; border-color: {border.get('stroke')}"
    text = tag("code", node.name, node.detail and tag("b", f" {node.detail}"), style=style)
    return Box(width, height, shapes, [_box(part) for part in node.arguments], node.role, text)
