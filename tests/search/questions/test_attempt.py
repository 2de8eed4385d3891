from types import SimpleNamespace

import pytest

from progsmith.common.settings import configure
from progsmith.jobs.questions.settings import PRESETS
from progsmith.languages.program import pack
from progsmith.search.questions.attempt import Given, Trial, Try, attempt_all
from progsmith.search.questions.beginning import blank_prior
from progsmith.search.questions.prior import Proposal
from progsmith.search.questions.proposers.shortest import Shortest
from progsmith.search.questions.settings import QuestionSettings

RIGHT = "count(filter_color[red](scene))"
PREDICTED = [("predictor", Try.best_ranked)]
WRONG = "count(filter_shape[cone](scene))"


@pytest.fixture
def attempt(library, graders, toy_data):
    """Try "How many red things?" on ten scenes, of which `spoilt` have an impossible answer."""

    def attempt(ranking, neighbour=None, spoilt=0, **changes):
        settings = configure(QuestionSettings(), changes, PRESETS)
        names = tuple(toy_data.inputs)[:10]
        answers = [float(library.run(library.parse(RIGHT), toy_data.inputs[n])) for n in names]
        grade = graders(names, ("?",) * spoilt + tuple(answers[spoilt:]))
        proposal = Proposal({library.parse(text): score for text, score in ranking.items()})
        trial = Trial(0, "Count red things", grade, proposal=proposal, seeds=[*PREDICTED])
        trial.seeds += [("neighbour", Given([library.parse(neighbour)]))] if neighbour else []
        now = SimpleNamespace(library=library, setup=SimpleNamespace(settings=settings))
        Shortest().propose([trial], now)
        prior = blank_prior(library, settings)
        return attempt_all([trial], prior, settings, seed=0, round=1)[0]

    return attempt


@pytest.mark.parametrize(
    ("ranking", "neighbour", "origin"),
    [({RIGHT: 0}, WRONG, "predictor"), ({WRONG: 0}, RIGHT, "neighbour"), ({}, None, "shortest")],
)
def test_any_of_the_three_seeds_can_lead_to_the_winner(
    attempt, library, ranking, neighbour, origin
):
    result = attempt(ranking, neighbour, preset="paper")
    assert (result.best.origin, result.stop_reason) == (origin, "perfect")
    assert result.fits == [(library.parse(RIGHT), 1.0)]
    assert (result.steps > 0) == (origin == "shortest")


@pytest.mark.parametrize(("spoilt", "is_solved"), [(1, True), (2, False)])
def test_the_acceptable_boundary_decides_what_is_solved(attempt, spoilt, is_solved):
    result = attempt({RIGHT: 0}, spoilt=spoilt)
    assert bool(result.fits) == is_solved
    assert (result.best.accuracy, result.stop_reason) == (1 - spoilt / 10, "budget")


def test_mutation_repairs_a_wrong_proposal(attempt, library):
    result = attempt({WRONG: -20}, **{"graph.steps": 1000})
    assert library.format(result.best.program) == RIGHT
    assert result.steps > 0


def test_an_unlikely_fit_is_trusted_less(attempt):
    def trust(score):
        return sum(weight for _, weight in attempt({WRONG: 0, RIGHT: score}).fits)

    assert trust(-10) < 0.01 < 0.9 < trust(0)


def test_of_two_fits_the_one_that_other_inputs_seldom_allow_is_preferred(
    library, graders, toy_data
):
    """Both say yes here. But only one needs there to be just one cone, as there is."""
    loose = library.parse("exist(filter_shape[cone](scene))")
    strict = library.parse("exist(same_size(unique(filter_shape[cone](scene))))")
    names = tuple(toy_data.inputs)
    here = next(g for n in names if (g := graders((n,), ("yes",)))(pack([strict])) == 1)
    elsewhere = graders(names, ("yes",) * len(names))

    def favourite(surprise):
        settings = configure(QuestionSettings(), {"fits.surprise": surprise})
        trial = Trial(
            0, "Any?", here, elsewhere, None, Proposal({loose: 0, strict: -0.1}), PREDICTED
        )
        return attempt_all([trial], blank_prior(library, settings), settings, 0, 1)[0].best.program

    assert (favourite(0), favourite(1)) == (loose, strict)
