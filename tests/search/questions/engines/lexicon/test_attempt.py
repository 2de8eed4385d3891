import pytest

from progsmith.common.settings import configure
from progsmith.jobs.questions.settings import PRESETS
from progsmith.languages.program import pack
from progsmith.search.questions.engines.lexicon.attempt import Trial, attempt_all
from progsmith.search.questions.engines.lexicon.engine import LexiconEngine
from progsmith.search.questions.engines.lexicon.prior import Proposal
from progsmith.search.questions.settings import QuestionSettings

RIGHT = "count(filter_color[red](scene))"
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
        seed = neighbour and library.parse(neighbour)
        trial = Trial(0, "Count red things", grade, proposal=proposal, neighbour=seed)
        return attempt_all(LexiconEngine.blank(library, settings, [], 0), 0, 1, [trial])[0]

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

    def favourite(weight):
        settings = configure(QuestionSettings(), {"fits.surprise": weight})
        trial = Trial(0, "Any?", here, "yes", elsewhere, None, Proposal({loose: 0, strict: -0.1}))
        engine = LexiconEngine.blank(library, settings, [], 0)
        return attempt_all(engine, 0, 1, [trial])[0].best.program

    assert (favourite(0), favourite(1)) == (loose, strict)
