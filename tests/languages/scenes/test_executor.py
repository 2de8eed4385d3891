import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from progsmith.data.answers import normalise
from progsmith.languages.module import Undefined
from progsmith.languages.program import pack
from progsmith.languages.scenes.language import language as scenes
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import MAX_OBJECTS, Scene, find_schema


def interpret(library, program, scene):
    try:
        return normalise(library.run(program, scene))
    except Undefined:
        return None


@pytest.fixture(scope="module")
def inputs(toy_data):
    """Ordinary scenes, and an empty one, a full one and one with gaps and new values."""
    usual = dict(list(toy_data.inputs.items())[:30])
    things = [thing for scene in usual.values() for thing in scene.objects][: MAX_OBJECTS - 1]
    things.append({"color": "teal", "shape": "cone", "size": "small", "material": "wood"})
    left = tuple(tuple(range(at)) for at in range(MAX_OBJECTS))
    odd = ({"color": "teal"}, {"shape": "ball", "color": "red"})
    return usual | {
        "empty": Scene((), {}),
        "full": Scene(tuple(things), {"left": left}),
        "odd": Scene(odd, {}),
    }


@settings(max_examples=150)
@given(rng=st.randoms(use_true_random=True))
def test_the_executor_agrees_with_the_interpreter(toy_data, library, random_program, inputs, rng):
    programs = [random_program(rng) for _ in range(8)]
    values = [[interpret(library, p, scene) for scene in inputs.values()] for p in programs]
    graders = scenes.fast_grader(find_schema(toy_data.inputs.values()), inputs)
    for answers in values:
        answers = tuple("?" if answer is None else answer for answer in answers)
        accuracies = graders(tuple(inputs), answers)(pack(programs))
        for column, accuracy in zip(values, accuracies, strict=True):
            if set(column) == {None}:
                assert math.isnan(accuracy)
            else:
                right = sum(a == b for a, b in zip(column, answers, strict=True))
                assert accuracy == right / len(inputs)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("count(filter_color[red](scene))", 2),
        ("query_shape(unique(relate[left](unique(filter_color[blue](scene)))))", "ball"),
        ("count(same_color(unique(filter_shape[ball](scene))))", 1),
        ("less_than(count(filter_color[blue](scene)), count(scene))", True),
        ("greater_than(count(filter_color[blue](scene)), count(scene))", False),
        ("count(union(filter_color[blue](scene), filter_shape[ball](scene)))", 2),
        ("exist(intersect(filter_color[blue](scene), filter_shape[ball](scene)))", False),
    ],
)
def test_modules_mean_what_they_do_in_clevr(library, text, value):
    things = [("red", "ball"), ("blue", "cube"), ("red", "cube")]
    objects = tuple({"color": color, "shape": shape} for color, shape in things)
    assert library.run(library.parse(text), Scene(objects, {"left": ((), (0,), (0, 1))})) == value


def test_two_spellings_of_one_answer_are_both_right():
    inputs = {text: Scene(({"code": text},), {}) for text in ("7", "07", "8")}
    schema = find_schema(inputs.values())
    program = scene_library(schema).parse("query_code(unique(scene))")
    grade = scenes.fast_grader(schema, inputs)([*inputs], [7.0, 7.0, 7.0])
    assert grade(pack([program])) == pytest.approx([2 / 3])
