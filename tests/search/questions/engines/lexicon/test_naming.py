import pytest

from progsmith.languages.library import Library
from progsmith.languages.module import Module
from progsmith.languages.program import unpack
from progsmith.search.questions.engines.lexicon.lexicon import Lexicon, LexiconSettings
from progsmith.search.questions.engines.lexicon.naming import ModuleNames

VALUES = [
    "port=Le Havre",
    "port=Le Mans",
    "grade=B+",
    "grade=B-",
    "grade=B",
    "port=天津",
    "port=天水",
]
VALUES += ["load=rice", "load=wild rice", "share=5%25", "test=>=", "test=>"]
NAMES = [f"where[{value}]" for value in VALUES]


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("Count ships of Le Havre, B+", ["port=Le Havre", "grade=B+"]),
        ("Count B- ships", ["grade=B-"]),
        ("Count B ships", ["grade=B"]),
        ("Count rice from Havre", ["load=rice", "port=Le Havre"]),
        ("Count wild rices", ["load=wild rice"]),
        ("Count at 5%", ["share=5%25"]),
        ("Count >= it", ["test=>="]),
        ("Count > it", ["test=>"]),
        ("Count 今天有多少船在天津", ["port=天津"]),
    ],
)
def test_each_value_in_a_question_calls_for_its_own_module_once(question, values):
    modules = [Module("ships", (), "rows", len), Module("count", ("rows",), "int", len)]
    library = Library([*modules, *(Module(n, ("rows",), "rows", len) for n in NAMES)], ["int"])
    lexicon = Lexicon.blank(library, LexiconSettings(), library.accepts)
    best = unpack(lexicon.propose(lexicon.read(question), 9)[0])
    assert [library.names[at] for at in best[1:-1]] == [f"where[{value}]" for value in values]


def test_a_value_of_several_tokens_is_one_word():
    assert ModuleNames(NAMES).words("Le Mans B+") == ["le mans", "b +"]
