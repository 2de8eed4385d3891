import pytest
from hypothesis import given
from hypothesis import strategies as st

from progsmith import InputError
from progsmith.languages.scenes.modules import scene_library


@given(rng=st.randoms(use_true_random=True))
def test_a_printed_program_parses_back(library, random_program, rng):
    program = random_program(rng)
    assert library.parse(library.format(program)) == program
    assert library.parse_trusted(library.format(program)) == program
    assert library.mismatches(program) == 0


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4, unique=True))
def test_any_attribute_value_survives_printing(values):
    library = scene_library({"attributes": {"kind": values}, "relations": []})
    count, scene = library.parse("count(scene)")
    for module in range(len(library) - len(values), len(library)):
        text = library.format((count, module, scene))
        assert library.parse(text) == library.parse_trusted(text) == (count, module, scene)


@pytest.mark.parametrize(
    ("text", "mismatches"),
    [("scene", 1), ("count(count(scene))", 1), ("less_than(scene, _)", 2), ("unique(_)", 2)],
)
def test_wrong_types_and_empty_places_are_counted(library, text, mismatches):
    assert library.mismatches(library.parse(text)) == mismatches


@pytest.mark.parametrize(
    "text", ["", "count(", "count scene", "count(scene, scene)", "union(scene)"]
)
def test_a_malformed_program_is_refused(library, text):
    with pytest.raises(InputError, match="do not match"):
        library.parse(text)


def test_an_unknown_module_is_named(library):
    with pytest.raises(InputError, match=r"'cuont'.*Did you mean 'count'"):
        library.parse("cuont(scene)")


def test_the_shortest_program_is_legal(library):
    assert library.format(library.shortest) == "count(scene)"
