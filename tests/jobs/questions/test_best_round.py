from types import SimpleNamespace

import numpy as np
import pytest

from progsmith.jobs.questions.best_round import answering_weights, earlier_best
from progsmith.search.questions.loop.progress import Progress


def best_rounds(scores, validated=100, changed_after=0, first=1, has_templates=False, copies=()):
    """Commit each round's weights as the record does. Those before `first` kept only their own."""
    engine = SimpleNamespace(has_templates=has_templates, library=SimpleNamespace(copies=copies))
    stored, found = {}, []
    for round, score in enumerate(scores, 1):
        changed = changed_after if round > changed_after else 0
        before = Progress(None, {}, tuple(s or 0 for s in scores[: round - 1]), {}, (), changed)
        best, kept = earlier_best(engine, before, score, validated, stored.copy)
        best, kept = (round, {}) if round < first else (best, kept)
        stored = dict.fromkeys(["network/w", "adam/w", "scorer/0/latest/w"], np.array([round]))
        stored |= kept
        assert answering_weights(stored)["network/w"] == best
        assert not kept or kept.keys() == {"best/round", "best/network/w"}
        found.append(best)
    return found


def test_the_best_round_answers_and_the_latest_among_equals():
    assert best_rounds([0.5, 0.8, 0.79, 0.6, 0.8, 0.7, 0.9]) == [1, 2, 2, 2, 5, 5, 7]


def test_rounds_before_a_pin_or_new_questions_no_longer_compete():
    assert best_rounds([0.9, 0.8, 0.5, 0.4, 0.6], changed_after=2) == [1, 1, 3, 3, 5]


def test_on_few_examples_a_small_lead_does_not_count_but_a_slow_fall_does():
    assert best_rounds([0.9, 0.8, 0.7, 0.6, 0.5], validated=10) == [1, 2, 3, 3, 3]


def test_an_old_run_starts_from_the_only_weights_that_it_has():
    assert best_rounds([0.9, 0.6, 0.5, 0.7], first=3) == [1, 2, 2, 4]


@pytest.mark.parametrize("kind", [{"has_templates": True}, {"copies": {3: [4]}}])
def test_the_last_round_answers_where_stored_programs_depend_on_it(kind):
    assert best_rounds([0.9, 0.5], **kind) == [1, 2]


def test_the_last_round_answers_where_nothing_is_held_out():
    assert best_rounds([None, None], validated=0) == [1, 2]
