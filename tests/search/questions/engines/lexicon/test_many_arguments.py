"""Every part that walks a program must agree on its places, however many arguments there are."""

from dataclasses import replace

import numpy as np
import pytest
from reference import graph_search as plain

from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.languages.module import Module
from progsmith.languages.program import pack, unpack
from progsmith.search.questions.engines.lexicon.engine import LexiconEngine
from progsmith.search.questions.graph.graph import Graph
from progsmith.search.questions.graph.search import GraphSearch
from progsmith.search.questions.settings import GraphSettings, QuestionSettings

TYPES = "a", "b", "c", "d"
QUESTION = "join leaf a leaf b wrap leaf c"


def random_library(seed, most):
    """Each argument takes a type drawn at random, so a slip by one position is ill typed."""
    rng = np.random.default_rng(seed)
    modules = [Module(f"leaf_{kind}", (), kind, lambda item: item) for kind in TYPES]
    for at, arity in enumerate([1, 2, most, *rng.integers(1, most + 1, 3)]):
        takes, gives = tuple(rng.permutation(TYPES)[:arity].tolist()), TYPES[at % len(TYPES)]
        modules.append(Module(f"join{at}", takes, gives, lambda _, *values: sum(values)))
    top = Module(
        "top", tuple(rng.permutation(TYPES)[:most].tolist()), "answer", modules[-1].function
    )
    return Library([*modules, top], ["answer"])


@pytest.fixture(params=[(seed, most) for most in (3, 4) for seed in range(3)], ids=str)
def library(request):
    return random_library(*request.param)


@pytest.fixture
def prior(library):
    blank = LexiconEngine.blank(library, QuestionSettings(), [], 0)
    return replace(blank, predictor=blank.predictor.with_words_of([QUESTION], 0))


def test_the_compiled_mutations_are_the_plain_ones(library):
    settings, rng = GraphSettings(tolerance=3, max_size=12), np.random.default_rng(0)
    grade, modules = Interpreter(library, [1], [5.0]), range(1, len(library))
    search = GraphSearch(Graph(), library, grade, settings, modules)
    search.seed(library.shortest, "shortest")
    twin = plain.PlainSearch(library, grade.accuracy, settings)
    twin.graph.nodes[0] = replace(search.visited[0])
    for _ in range(60):
        node = search.step(rng)
        at = next(at for at, visited in search.visited.items() if visited is node)
        twin.visit(at, (node.tried ^ twin.graph.nodes[at].tried).bit_length() - 1)
    assert search.graph() == twin.graph
    assert len(twin.graph.nodes) > 50


def test_the_lexicon_proposes_legal_programs_and_scores_no_other(library, prior):
    meanings = prior.lexicon.read(QUESTION)
    found = prior.lexicon.propose(meanings, 12)
    programs = [*map(unpack, found)]
    assert not any(map(library.mismatches, programs))
    assert (np.diff(prior.lexicon.score(meanings, found)) < 1e-9).all()

    widest = programs[0]
    *others, last = library.arguments(widest)
    swapped = sum([*others[:-1], last, others[-1]], widest[:1])
    assert prior.lexicon.score(meanings, pack([swapped]))[0] == -np.inf


def test_the_network_decodes_legal_programs_with_the_scores_that_it_gives_them(library, prior):
    predictor = replace(prior.predictor, settings=replace(prior.predictor.settings, beam=64))
    [beam] = predictor.propose([QUESTION], 12, "cpu")
    programs, scores = zip(*beam, strict=True)
    assert not any(map(library.mismatches, programs))
    assert len(programs) > 1
    assert predictor.score([QUESTION], [programs], "cpu")[0] == pytest.approx(scores, abs=1e-4)


def test_a_run_inherits_from_one_whose_modules_had_fewer_arguments(library, prior):
    narrow = Library([m for m in library.modules[1:] if len(m.takes) <= 2], ["a", "b"])
    old = LexiconEngine.blank(narrow, QuestionSettings(), [], 0)
    old = replace(old, predictor=old.predictor.with_words_of([QUESTION], 1))
    new = prior.inheriting(old)
    was, now = narrow.names.index("join1"), library.names.index("join1")
    np.testing.assert_array_equal(
        new.predictor.weights["place.weight"][library.slots * now + 1],
        old.predictor.weights["place.weight"][2 * was + 1],
    )
