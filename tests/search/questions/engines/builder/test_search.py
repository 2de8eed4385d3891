import re
from dataclasses import replace

import numpy as np
import pytest

from progsmith.common.settings import configure
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library
from progsmith.search.questions.engines.builder.attempt import Trial
from progsmith.search.questions.engines.builder.beam import build
from progsmith.search.questions.engines.builder.bound_question import bind
from progsmith.search.questions.engines.builder.engine import Builder
from progsmith.search.questions.loop.advice import PIN, REJECT, Advice
from progsmith.search.questions.settings import BuilderSettings, QuestionSettings

PILE = (1, 2, 3, 5, 8, 13, 21, 34)
QUESTION, ANSWER = "total the odd ones between 2 and 20", 21
PROGRAM = "total(odd(between(limit[2], limit[20], everything)))"


def blank(library, changes):
    changes = {"builder.encoder": "", "graph.steps": 0} | changes
    return Builder.blank(library, configure(QuestionSettings(), changes), [], seed=0)


def attempt(library, changes, neighbour=None, advice=(), question=QUESTION, answer=ANSWER):
    advice = Advice.of((verdict, question, library.parse(text)) for verdict, text in advice)
    builder = replace(blank(library, changes), advice=advice)
    examples, steps = Interpreter(library, [PILE], [float(answer)]), builder.settings.graph.steps
    seed = neighbour and library.parse(neighbour)
    trial = Trial(0, bind(library, question, PILE), examples, 0, steps, neighbour=seed)
    return builder.attempt_all(0, 1, [trial])[0]


@pytest.mark.parametrize("seed", range(3))
def test_each_built_program_parses_back_and_has_the_interpreters_value(
    forest_with, random_scores, piles, seed
):
    forest = forest_with(random_scores(seed))
    for root in build(forest, BuilderSettings(size=4, margin=100)).roots.tolist():
        program = forest.program(root)
        assert piles.parse(piles.format(program)) == program
        assert piles.run(program, forest.values.item) == forest.value(root)


@pytest.mark.parametrize("seed", range(3))
def test_the_beam_never_repeats_a_step_that_changes_nothing(
    forest_with, random_scores, piles, seed
):
    forest = forest_with(random_scores(seed))
    roots = build(forest, BuilderSettings(size=4, margin=100)).roots.tolist()
    texts = "\n".join(piles.format(forest.program(root)) for root in roots)
    assert "odd(" in texts
    assert not re.search(r"odd\(odd\(|(between\(limit\[2\], limit\[8\], )\1", texts)


def test_names_and_mentions_find_a_program_before_any_learning(piles):
    found = attempt(piles, {})
    assert piles.run(found.best.program, PILE) == ANSWER
    assert set(found.best.program) == set(piles.parse(PROGRAM))


def test_mutation_reaches_a_program_that_is_too_large_for_the_beam(piles):
    assert not attempt(piles, {"builder.size": 2}).fits
    found = attempt(piles, {"builder.size": 2, "graph.steps": 50})
    assert found.steps and found.graph.edges
    assert piles.run(found.fits[0][0], PILE) == ANSWER


def test_a_neighbours_program_is_bound_to_this_questions_values(piles):
    other = PROGRAM.replace("[2]", "[7]").replace("[20]", "[9]")
    found = attempt(piles, {"builder.size": 1}, neighbour=other)
    assert (piles.format(found.best.program), found.best.origin) == (PROGRAM, "neighbour")


def test_a_pin_is_taught_whatever_it_answers_and_a_rejected_program_never_fits(piles):
    pin = "count(between(limit[2], limit[20], everything))"
    found = attempt(piles, {}, advice=[(PIN, pin)])
    assert found.fits == [(piles.parse(pin), 1.0)]
    assert found.contrast.rewards.any()
    best = piles.format(attempt(piles, {}).best.program)
    others = attempt(piles, {}, advice=[(REJECT, best)]).fits
    assert best not in [piles.format(program) for program, _ in others]


def test_learning_undoes_a_name_match(piles):
    text, builder = "count up the odd ones", blank(piles, {})
    question, rng = bind(piles, text, PILE), np.random.default_rng(0)
    builder = replace(builder, vocabulary=builder.vocabulary.with_questions([question]))
    contrasts = [(question, attempt(piles, {}, question=text, answer=43).contrast)] * 80
    trained = replace(builder, scorers=[builder.train(builder.scorers[0], contrasts, rng, "cpu")])
    before, after = (
        engine.vote(False, "cpu", [(question, PILE)])[0][0].program for engine in (builder, trained)
    )
    assert piles.format(before) == "count(odd(everything))"
    assert piles.format(after) == "total(odd(everything))"
    stored = Builder.from_arrays(piles, builder.settings, trained.to_arrays())
    np.testing.assert_equal(stored.to_arrays(), trained.to_arrays())


def test_a_builder_inherits_what_was_learned_of_each_module_by_its_name(piles):
    old = blank(Library(piles.modules[:1:-1], ["int"]), {})
    new = blank(piles, {}).inheriting(old)
    was, now = (engine.scorers[1].weights["module.weight"] for engine in (old, new))
    np.testing.assert_array_equal(now[2:], was[:0:-1])
