from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.module import Module
from progsmith.search.questions.engines.lexicon.enumeration import best_programs, distinct_parts
from progsmith.search.questions.settings import EnumerationSettings, QuestionSettings

LIBRARY = Library(
    [
        Module("first", (), "number", lambda pair: pair[0]),
        Module("second", (), "number", lambda pair: pair[1]),
        Module("minus", ("number",), "number", lambda _, n: -n),
        Module("square", ("number",), "number", lambda _, n: n * n),
        Module("less", ("number", "number"), "truth", lambda _, a, b: a < b),
    ],
    ["truth"],
)
PAIRS = [(a, b) for a in range(-3, 4) for b in range(-5, 6)]
EXAMPLES = Interpreter(LIBRARY, PAIRS, ["yes" if a * a < -b else "no" for a, b in PAIRS])


def test_of_subprograms_that_behave_alike_only_the_shortest_is_kept():
    parts = set(map(LIBRARY.format, distinct_parts(EXAMPLES, 3)))
    assert {"first", "square(first)", "minus(square(first))"} <= parts
    assert not {"minus(minus(first))", "square(minus(first))"} & parts


def test_enumeration_finds_a_program_that_fits_every_example():
    settings = QuestionSettings(enumeration=EnumerationSettings(size=5))
    (best, *_), _ = best_programs(EXAMPLES, settings, canonical=tuple)
    assert [LIBRARY.run(best, (a, b)) for a, b in PAIRS] == [a * a < -b for a, b in PAIRS]
