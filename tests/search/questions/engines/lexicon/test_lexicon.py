from dataclasses import replace

import numpy as np
import pytest

from progsmith.data.questions import group
from progsmith.languages.program import pack, unpack
from progsmith.search.questions.engines.lexicon import alignment
from progsmith.search.questions.engines.lexicon.laws import idle_links
from progsmith.search.questions.engines.lexicon.lexicon import Contrast, Lexicon
from progsmith.search.questions.settings import LexiconSettings


@pytest.fixture
def lexicon(library):
    return Lexicon.blank(library, LexiconSettings(), library.accepts)


def test_modules_follow_the_words_that_name_them(lexicon, library):
    found = lexicon.propose(lexicon.read("Count red cubes behind the small cone."), 25)
    assert library.format(unpack(found[0])) == (
        "count(filter_color[red](filter_shape[cube](relate[behind]("
        "unique(filter_size[small](filter_shape[cone](scene)))))))"
    )


def test_the_beam_ranks_legal_programs_as_scoring_them_one_by_one_does(lexicon, library, toy_data):
    for example in toy_data.examples[:20]:
        parse = lexicon.read(example.question)
        found = lexicon.propose(parse, 12)
        assert (np.diff(lexicon.score(parse, found)) < 1e-9).all()
        assert not any(library.mismatches(unpack(row)) for row in found)
        assert len(np.unique(found, axis=0)) == len(found) > 1


def test_expected_counts_are_the_gradient_of_the_score(lexicon, library):
    meanings = lexicon.read("How many little red things?").meanings
    program = pack([library.parse("count(filter_size[small](filter_color[red](scene)))")])
    grammar, counts = lexicon._grammar, np.zeros_like(meanings)

    def score(meanings, pull):
        links = np.zeros_like(grammar.weights)
        return alignment.score(meanings, grammar, program, np.array([pull]), counts, links)[0]

    before = score(meanings, 1.0)
    for word, module in zip(*counts.nonzero(), strict=True):
        nudged = meanings.copy()
        nudged[word, module] *= np.exp(1e-6)
        assert (score(nudged, 0.0) - before) / 1e-6 == pytest.approx(counts[word, module], abs=1e-4)
    assert counts.sum() > 1


def test_synonyms_are_learned_from_answers_alone(lexicon, library, toy_data, graders):
    triplets = group(toy_data.examples)
    for start in range(0, len(triplets), 100):
        contrasts = []
        for triplet in triplets[start : start + 100]:
            found = lexicon.propose(lexicon.read(triplet.question), 25)
            contrasts.append(
                Contrast(
                    triplet.question,
                    found,
                    1.0 * (graders(triplet.inputs, triplet.answers)(found) == 1),
                )
            )
        lexicon = lexicon.learn(contrasts)
    meanings = lexicon.read("little timber marble").meanings[:, 1:]
    assert [library.names[1 + best] for best in meanings.argmax(1)] == [
        "filter_size[small]",
        "filter_material[wood]",
        "filter_shape[ball]",
    ]


def test_without_name_matching_all_words_start_alike(lexicon):
    blind = replace(lexicon, settings=LexiconSettings(name_matching=False))
    red, the = blind.read("red the").meanings
    np.testing.assert_array_equal(red, the)


def test_idle_pairs_are_found_by_running_them(library, toy_data):
    idle = idle_links(library, list(toy_data.inputs.values()) * 5)
    pairs = {
        (library.names[parent], library.names[child]) for parent, _, child in np.argwhere(idle)
    }
    repeats = {(name, name) for name in library.names if name.startswith("filter")}
    assert pairs == repeats | {("union", "scene"), ("intersect", "scene")}
