"""A derivation search that is cut short, to compare strategies at equal budgets of time."""

from collections.abc import Callable

import numpy as np

from progsmith.search.derivation.search import Search
from progsmith.search.derivation.state import DerivationState, Phase
from progsmith.search.derivation.trainer import Trainer
from progsmith.search.derivation.workbench import Workbench


def run_until(search: Search, out_of_time: Callable[[], bool]) -> DerivationState:
    """Step to the end. Once out of time, only polish the programs found so far."""
    state, trainer = search.start(), Trainer(search.problem, search.schedule)
    while state.phase != Phase.DONE:
        if state.candidates and not state.stop_reason and out_of_time():
            state.steps += 1  # Finishing is a step, as it is when a strategy ends by itself.
            bench = Workbench(trainer, search.settings, state, np.random.default_rng(0))
            bench.finish("time limit")
        state = search.step(state)
    return state
