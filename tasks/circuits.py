"""The tasks of the circuit loop."""

from functools import partial

from progsmith.search.circuits.solver import Solver
from progsmith.search.circuits.state import Histories, Tries
from progsmith.tasks.step import step
from progsmith.tasks.workers import Workers


@step
def propose(workers: Workers, solver: Solver, batch: Histories) -> Tries:
    """Search for a circuit, or for a proof that there is none."""
    jobs = [partial(solver.propose, source, history) for source, history in batch.items()]
    return dict(zip(batch, workers.run(jobs), strict=True))


@step
def verify(workers: Workers, solver: Solver, batch: Histories, proposals: Tries) -> Tries:
    """Derive each circuit from its grammar, and ask Z3 for a counterexample."""
    jobs = [partial(solver.verify, source, batch[source], proposals[source]) for source in batch]
    return dict(zip(batch, workers.run(jobs), strict=True))
