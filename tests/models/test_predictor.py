import numpy as np
import pytest

from progsmith import ProgsmithError
from progsmith.models.devices import with_smaller_batches
from progsmith.models.predictor import Predictor
from progsmith.models.settings import PredictorSettings

TEXTS = {
    "How many red things are there?": "count(filter_color[red](scene))",
    "Any cones?": "exist(filter_shape[cone](scene))",
    "Fewer cones than balls?": (
        "less_than(count(filter_shape[cone](scene)), count(filter_shape[ball](scene)))"
    ),
}


@pytest.fixture(scope="module")
def pairs(library):
    return [(question, library.parse(text)) for question, text in TEXTS.items()]


@pytest.fixture(scope="module")
def trained(library, pairs):
    blank = Predictor(PredictorSettings(width=32), library.accepts, library.arity, library.names, 1)
    return blank.with_words_of(TEXTS, seed=0).train([pairs] * 120, seed=0, device="cpu")


def test_it_learns_its_programs_and_proposes_only_legal_ones(trained, library, pairs):
    beams = trained.propose(list(TEXTS), 25, "cpu")
    assert [beam[0][0] for beam in beams] == [program for _, program in pairs]
    assert not any(library.mismatches(program) for beam in beams for program, _ in beam)


def test_batched_beam_scores_equal_scoring_each_program_alone(trained):
    for question, beam in zip(TEXTS, trained.propose(list(TEXTS), 25, "cpu"), strict=True):
        for program, score in beam:
            assert trained.score([question], [[program]], "cpu") == [
                [pytest.approx(score, abs=1e-4)]
            ]


def test_training_can_be_repeated_and_leaves_the_predictor_unchanged(trained, pairs):
    first, second = (trained.train([pairs] * 2, seed=1, device="cpu") for _ in range(2))
    np.testing.assert_equal(first.weights, second.weights)
    assert not np.array_equal(first.weights["choose.bias"], trained.weights["choose.bias"])


def test_new_words_keep_what_was_learned(trained, pairs):
    grown = trained.with_words_of(["Any zebras?"], seed=0)
    assert grown.propose(list(TEXTS), 25, "cpu") == trained.propose(list(TEXTS), 25, "cpu")
    assert grown.train([[("Any zebras?", pairs[1][1])]], seed=0, device="cpu").steps == 121


def test_the_micro_batch_is_halved_while_memory_runs_out():
    def allocate(size):
        np.empty(2**60 if size > 8 else 1, np.uint8)
        return size

    assert with_smaller_batches(allocate, 64) == 8
    with pytest.raises(ProgsmithError, match="Out of memory"):
        with_smaller_batches(lambda _: allocate(9), 64)
