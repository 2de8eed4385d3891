import re
from dataclasses import replace

import numpy as np
import pytest

from progsmith.common.settings import configure
from progsmith.languages.interpreter import Interpreter
from progsmith.models.settings import BuilderSettings
from progsmith.search.questions.advice import PIN, REJECT, Advice
from progsmith.search.questions.attempt import Given, Trial
from progsmith.search.questions.building.beam import build
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.building.reading import Read, read
from progsmith.search.questions.building.trying import build_all
from progsmith.search.questions.settings import QuestionSettings
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

PILE = (1, 2, 3, 5, 8, 13, 21, 34)
QUESTION, ANSWER = "total the odd ones between 2 and 20", 21
PROGRAM = "total(odd(between(limit[2], limit[20], everything)))"


def attempt(library, changes, seeds=(), advice=(), question=QUESTION, answer=ANSWER):
    changes = {"builder.encoder": "", "builder.networks": 1, "graph.steps": 0} | changes
    settings = configure(QuestionSettings(), changes)
    advice = Advice.of((verdict, question, library.parse(text)) for verdict, text in advice)
    builder = replace(Builder.blank(library, settings.builder, seed=0), advice=advice)
    trial = Trial(0, Read.of(read(library, question, PILE)), None, steps=settings.graph.steps)
    trial.examples = Interpreter.of(library, {"pile": PILE}, ["pile"], [float(answer)])
    trial.seeds = [("neighbour", Given([*map(library.parse, seeds)]))]
    return build_all([trial], builder, settings, seed=0, round=1)[0]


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
    found = attempt(piles, {"builder.size": 1}, seeds=[other])
    assert (piles.format(found.best.program), found.best.origin) == (PROGRAM, "neighbour")


def test_a_pin_is_taught_whatever_it_answers_and_a_rejected_program_never_fits(piles):
    pin = "count(between(limit[2], limit[20], everything))"
    found = attempt(piles, {}, advice=[(PIN, pin)])
    assert found.fits == [(piles.parse(pin), 1.0)]
    assert found.contrast.is_fit.any()
    best = piles.format(attempt(piles, {}).best.program)
    others = attempt(piles, {}, advice=[(REJECT, best)]).fits
    assert best not in [piles.format(program) for program, _ in others]


def test_learning_undoes_a_name_match(piles):
    question, workers = "count up the odd ones", Workers(0, Budget())
    settings = BuilderSettings(encoder="", networks=1, width=16, averaging=1)
    builder, reading = Builder.blank(piles, settings, seed=0), read(piles, question, PILE)
    builder = replace(builder, vocabulary=builder.vocabulary.with_readings([reading]))
    contrast = attempt(piles, {}, question=question, answer=43).contrast
    trained = builder.trained([(reading, contrast)] * 80, 0, workers, "cpu")
    before, after = (own.choose([(reading, PILE)], workers)[0][0] for own in (builder, trained))
    assert piles.format(before) == "count(odd(everything))"
    assert piles.format(after) == "total(odd(everything))"
    stored = Builder.blank(piles, settings, seed=1).with_arrays(trained.to_arrays())
    np.testing.assert_equal(stored.to_arrays(), trained.to_arrays())
