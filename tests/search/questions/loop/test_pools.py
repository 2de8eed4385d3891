import math

import numpy as np
import pytest

from progsmith.search.questions.loop.pools import Pool, Pools, PoolSettings


def pools(unmet, unsolved, solved):
    pool = np.repeat(list(Pool), [unmet, unsolved, solved])
    met = (pool != Pool.UNMET).astype(int)
    return Pools(words=np.full(len(pool), 5), pool=pool, tries=met, last_round=met.copy())


@pytest.mark.parametrize(("unsolved", "solved"), [(0, 0), (3, 2), (400, 999), (2000, 999)])
@pytest.mark.parametrize("size", [1, 50])
def test_a_batch_follows_the_law_of_single_draws(unsolved, solved, size):
    state, rng = pools(500, unsolved, solved), np.random.default_rng(0)
    batches = [state.draw(PoolSettings(), size, 1, rng) for _ in range(4000 // size)]
    share = sum(at < 500 for batch in batches for at in batch) / 4000
    assert share == pytest.approx(math.exp(-unsolved / (solved + 1)), abs=0.03)
    assert all(state.pool[at] != Pool.SOLVED for batch in batches for at in batch)


def test_only_unsolved_is_drawn_once_unmet_is_empty():
    drawn = pools(0, 2, 50).draw(PoolSettings(), 40, 1, np.random.default_rng(0))
    assert sorted(drawn) == [0, 1]


@pytest.mark.parametrize("column", ["words", "tries"])
def test_short_and_seldom_tried_questions_come_first(column):
    state = pools(0, 2000, 0)
    getattr(state, column)[1000:] = 9
    drawn = np.array(state.draw(PoolSettings(), 300, 1, np.random.default_rng(0)))
    assert (drawn < 1000).mean() > 0.7


def test_reviews_take_the_longest_untried_and_can_be_turned_off():
    state, rng = pools(100, 0, 20), np.random.default_rng(0)
    state.last_round[100:115] = 2
    assert sorted(state.sample(PoolSettings(batch=10), 3, rng)[10:]) == [115, 116, 117, 118, 119]
    assert len(state.sample(PoolSettings(batch=10, review=0), 3, rng)) == 10
