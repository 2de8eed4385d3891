"""A printed program as a picture."""

from xml.etree.ElementTree import Element

from progsmith._report import drawing as draw
from progsmith._report.markup import tag
from progsmith._report.outline import Outline, read_outline
from progsmith._report.trees import Box, draw_tree, frame

_SIZE, _DETAIL_SIZE, _LINE, _PADDING = 13, 11.5, 15, 10
_MAX_LETTERS, _MAX_TERMS = 40, 12


def program_tree(program: str) -> Element:
    """Return a tree or, for a program that cannot be drawn, its text."""
    outline = read_outline(program)
    return tag("pre", program) if outline is None else draw_tree(_box(outline, draw.ORANGE))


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
    shapes = [
        frame(width, height, colour or (draw.BLUE if node.arguments else draw.GREEN)),
        tag("g", title, lines, font_family=draw.MONO),
    ]
    return Box(width, height, shapes, [_box(part) for part in node.arguments], node.role)
