import contextlib
import random

import numpy as np
import pytest

from progsmith.languages.library import Library
from progsmith.languages.module import Module, Undefined
from progsmith.search.questions.engines.lexicon.laws import Symmetry, idle_links, spell_bans
from progsmith.search.questions.loop.setup import sample_inputs


@pytest.fixture(scope="module")
def symmetry(library, toy_data):
    return Symmetry.found(library, sample_inputs(toy_data.inputs))


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("count(RED(BALL(SMALL(scene))))", "count(SMALL(RED(BALL(scene))))", True),
        ("exist(union(RED(scene), BALL(scene)))", "exist(union(BALL(scene), RED(scene)))", True),
        (
            "count(intersect(same_size(unique(scene)), RED(BALL(scene))))",
            "count(BALL(RED(same_size(unique(scene)))))",
            True,
        ),
        (
            "count(union(same_size(unique(scene)), RED(scene)))",
            "count(RED(same_size(unique(scene))))",
            False,
        ),
        (
            "less_than(count(scene), count(RED(scene)))",
            "less_than(count(RED(scene)), count(scene))",
            False,
        ),
        (
            "count(RED(same_size(unique(BALL(scene)))))",
            "count(BALL(same_size(unique(RED(scene)))))",
            False,
        ),
    ],
)
def test_only_programs_that_behave_alike_are_merged(symmetry, library, first, second, are_alike):
    def form(text):
        for short, attribute in ("RED", "color"), ("BALL", "shape"), ("SMALL", "size"):
            text = text.replace(short, f"filter_{attribute}[{short.lower()}]")
        return symmetry.canonical(library.parse(text))

    assert (form(first) == form(second)) == are_alike


def test_a_program_behaves_as_its_canonical_form(symmetry, library, toy_data, random_program):
    def answer(program, scene):
        with contextlib.suppress(Undefined):
            return library.run(program, scene)

    rng, scenes = random.Random(0), list(toy_data.inputs.values())[:10]
    programs = [random_program(rng) for _ in range(300)]
    assert sum(symmetry.canonical(program) != program for program in programs) > 50
    for program in programs:
        form = symmetry.canonical(program)
        assert [answer(form, s) for s in scenes] == [answer(program, s) for s in scenes]


def test_merging_adds_up_the_belief_in_programs_that_are_alike(symmetry, library):
    inner = ["filter_color[red]", "filter_shape[ball]"]
    one, other = (library.parse(f"count({a}({b}(scene)))") for a, b in (inner, inner[::-1]))
    merged = symmetry.merged(
        {library.shortest: np.log(0.4), one: np.log(0.25), other: np.log(0.35)}
    )
    assert list(merged) == [other, library.shortest]
    assert np.exp(merged[other]) == pytest.approx(0.6)


def test_a_comparison_of_values_that_are_hard_to_reach_is_found_to_commute(symmetry, library):
    assert "equal_size(x, y) = equal_size(y, x)" in symmetry.spell_laws(library.names)


@pytest.mark.parametrize("has_everything", [False, True])
def test_sets_of_one_and_empty_sets_prove_no_law(has_everything):
    def module(name, function, arity=1):
        return Module(name, ("things",) * arity, "things", function)

    modules = [module(f"thing[{n}]", lambda _, n=n: frozenset({n}), 0) for n in range(60)]
    modules += [module("everything", lambda _: frozenset(range(60)), 0)] * has_everything
    modules += [
        module("city", lambda _, things: frozenset(n for n in things if n < 9)),
        module("odd", lambda _, things: frozenset(n for n in things if n % 2)),
        module("largest", lambda _, things: frozenset(sorted(things)[-1:])),
        module("nothing", lambda *_: frozenset()),
    ]
    library, items = Library(modules, ["things"]), sample_inputs({"facts": None})
    laws = [*Symmetry.found(library, items).spell_laws(library.names)]
    assert laws == ["city(odd(x)) = odd(city(x))"] * has_everything
    bans = [*spell_bans(library, ~idle_links(library, items))]
    assert "city(city(_))" in bans and "city(nothing(_))" not in bans
