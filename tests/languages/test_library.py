import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from progsmith import InputError
from progsmith.languages.library import Library
from progsmith.languages.module import Module, in_brackets
from progsmith.languages.program import Bound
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
    ("text", "message"),
    [
        ("", "character 1: expected a name, not the end"),
        ("count(", "character 7: expected a name, not the end"),
        ("count(scene", r"character 12: expected \), not the end"),
        ("count scene", "character 7: expected the end, not scene"),
        ("count(scene, scene)", "character 1: the arguments do not match 'count', which takes 1"),
        ("count(union(scene))", "character 7: the arguments do not match 'union', which takes 2"),
        ("count(scene) where t1 = max(x)", "Only a program for sequences"),
        ("count(" * 10**6, "character 606: nested too deeply: the limit is 100"),
        ("if " * 10**6, "character 301: nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_program_is_refused_with_its_place_and_cause(library, text, message):
    with pytest.raises(InputError, match=message):
        library.parse(text)


@settings(deadline=None)
@given(choice=st.text() | st.tuples(st.text(), st.integers()), plain=st.text('"[( ,\\a'))
def test_no_name_or_value_is_taken_for_the_grammars_own(choice, plain):
    modules = [
        Module("if", ("a",) * 3, "a", max),
        Module("where", (), "a", max, bind=max),
        Module(f"else{in_brackets(plain)}", (), "a", max),
    ]
    library, program = Library(modules, ["a"]), (1, 3, Bound(2, choice), 3)
    text = library.format(program)
    assert library.parse(text) == library.parse_trusted(text) == program


def test_an_unknown_module_is_named(library):
    with pytest.raises(InputError, match=r"'cuont'.*Did you mean 'count'"):
        library.parse("cuont(scene)")


def test_the_shortest_program_is_legal(library):
    assert library.format(library.shortest) == "count(scene)"
