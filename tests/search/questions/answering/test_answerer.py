from dataclasses import replace
from pathlib import Path

import pytest

from progsmith.data.questions import Example, Triplet
from progsmith.languages.inputs import Inputs
from progsmith.search.questions.answering.answerer import Answerer, Learned
from progsmith.search.questions.answering.voting import Query, ballot, tally
from progsmith.search.questions.engines.lexicon.engine import LexiconEngine
from progsmith.search.questions.loop.advice import PIN, REJECT, Advice
from progsmith.search.questions.loop.setup import Setup
from progsmith.search.questions.settings import QuestionSettings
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
    engine = replace(LexiconEngine.blank(library, QuestionSettings(), [], 0), advice=advice)
    answerer = Answerer(engine, [Learned(QUESTION, 1, None, [*fits.items()])])
    query = Query(Example(QUESTION.lower(), "0", None, ""), QUESTION, toy_data.inputs["0"], None)
    [outcome] = answerer.answer([query], Workers(0, Budget()), "cpu")
    assert (library.format(outcome.program), outcome.source) == (program, source)


def test_validation_uses_no_stored_program_on_the_input_that_it_was_fitted_to():
    triplets = [Triplet(question, ("a",), (1,)) for question in ("Same?", "Other?", "Unasked?")]
    asked = {Example("same", "b", 1, ""): [1], Example("other", "a", 1, ""): [2]}
    validation = [Query(example, None, item, None) for example, item in asked.items()]
    inputs, rest = Inputs({"a": [1]}, Path()), (QuestionSettings(), 0, Workers(0, Budget()), "cpu")
    assert Setup(triplets, [], inputs, None, validation, *rest).asked_again == [1]


@pytest.mark.parametrize("values", [[7, "12", 12.0], [7, 0.1 + 0.2, 0.3], [7, ["Oak"], "oak"]])
def test_equal_values_vote_together(values):
    votes = tally(zip(values, [0.4, 0.35, 0.25], strict=True), ballot)
    assert [(vote.voters, vote.weight) for vote in votes] == [([7], 0.4), (values[1:], 0.6)]


def test_values_that_would_only_be_marked_alike_vote_apart():
    values = ["Smith (1990)", "Smith (1995)", "12 km", "12 kg", 12]
    assert len(tally([(value, 0.2) for value in values], ballot)) == len(values)
