from dataclasses import replace
from pathlib import Path

import pytest

from progsmith.data.questions import Example, Triplet
from progsmith.languages.dataset import Data
from progsmith.languages.inputs import Inputs
from progsmith.search.questions.advice import PIN, REJECT, Advice
from progsmith.search.questions.answerer import Answerer
from progsmith.search.questions.beginning import blank_prior
from progsmith.search.questions.recall import Solved
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.setup import Setup
from progsmith.tasks.budget import Budget
from progsmith.tasks.workers import Workers

QUESTION, STORED, PINNED = "Count red things.", "count(scene)", "exist(scene)"
LIKELIEST = "count(filter_color[red](scene))"


@pytest.mark.parametrize(
    ("fits", "advice", "program", "source"),
    [
        ({STORED: 0.4, PINNED: 0.2}, {}, STORED, "stored"),
        ({STORED: 0.4}, {}, LIKELIEST, "prior"),
        ({"query_color(unique(scene))": 1}, {}, LIKELIEST, "prior"),
        ({STORED: 1}, {REJECT: STORED}, LIKELIEST, "prior"),
        ({STORED: 1}, {PIN: PINNED}, PINNED, None),
    ],
)
def test_a_stored_program_answers_if_it_is_trusted_and_runs_and_is_not_overruled(
    library, toy_data, fits, advice, program, source
):
    advice = Advice.of((verdict, QUESTION, library.parse(text)) for verdict, text in advice.items())
    prior = replace(blank_prior(library, QuestionSettings()), advice=advice)
    solved = Solved.of([(QUESTION, None, [(library.parse(p), w) for p, w in fits.items()])])
    data = replace(toy_data, examples=[Example(QUESTION.lower(), "0", None, "")])
    [outcome] = Answerer(prior, None, solved).answer(data, None, Workers(0, Budget()), "cpu")
    assert (library.format(outcome.program), outcome.source) == (program, source)


def test_validation_uses_no_stored_program_on_the_input_that_it_was_fitted_to():
    triplets = [Triplet(question, ("a",), (1,)) for question in ("Same?", "Other?", "Unasked?")]
    examples = [Example("same", "b", 1, ""), Example("other", "a", 1, "")]
    valid = Data(examples, Path(), Inputs({"a": [2], "b": [1]}, Path()))
    inputs, rest = Inputs({"a": [1]}, Path()), (QuestionSettings(), 0, Workers(0, Budget()), "cpu")
    assert Setup(triplets, inputs, None, lambda: (valid, None), False, *rest).asked_again == [1]
