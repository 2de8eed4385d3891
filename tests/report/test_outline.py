import itertools
import random
import re

import pytest

from progsmith._report.outline import read_outline, without_numbers
from progsmith._report.trees import program_tree


def names(outline):
    yield outline.name + (f"[{outline.detail}]" if outline.detail else "")
    for argument in outline.arguments:
        yield from names(argument)


def test_an_outline_has_the_modules_that_the_library_printed(library, random_program):
    rng = random.Random(0)
    for program in (random_program(rng) for _ in range(200)):
        outline = read_outline(library.format(program))
        assert list(names(outline)) == [library.names[module] for module in program]


def test_no_two_boxes_of_a_tree_overlap(library, random_program):
    rng = random.Random(1)
    for program in (random_program(rng) for _ in range(50)):
        boxes = []
        for group in program_tree(library.format(program))[0].iterfind("g/g"):
            x, y = map(float, re.findall(r"-?[\d.]+", group.get("transform")))
            boxes.append((x, y, *(float(group[0].get(side)) for side in ("width", "height"))))
        assert len(boxes) == len(program)
        for (x0, y0, w0, h0), (x1, y1, w1, h1) in itertools.combinations(boxes, 2):
            assert x0 + w0 < x1 or x1 + w1 < x0 or y0 + h0 < y1 or y1 + h1 < y0


def test_a_classifier_keeps_awkward_names_whole():
    program = r'fold(if "a]("[1.5*"x] - \"y" - 3e-07] >= 0 then b[2.0*acc + 1.0] else c[0.5])'
    assert without_numbers(program) == 'fold(if "a](" ≥ 0 then b else c)'
    test = read_outline(program).arguments[0].arguments[0]
    assert test.terms == [r'1.5*"x] - \"y"', "- 3e-07"]


@pytest.mark.parametrize("text", ["", "f(a", "f(a))", "(f a b)", "if a then b", "f(" * 5000])
def test_any_other_text_is_shown_as_it_is(text):
    assert "".join(program_tree(text)[0].itertext()) == text
