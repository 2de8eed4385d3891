"""The one plan of every job that learns by the derivation search."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import warn
from progsmith.jobs.candidates import BEST_SCORED, CANDIDATES
from progsmith.jobs.job import Job, Plan, Request, Train
from progsmith.store.catalog import Catalog, columns

if TYPE_CHECKING:
    from progsmith.jobs.derivation.learner import Learner
    from progsmith.store.writer import Writer
    from progsmith.tasks.session import Session

_DERIVATIONS = columns(
    "round BIGINT, node VARCHAR, parent_rule VARCHAR, rule VARCHAR, weight DOUBLE, kept BOOLEAN,"
    "behaviour VARCHAR"
)


class DerivationJob(Job):
    catalog = CANDIDATES | Catalog({"derivations": _DERIVATIONS})
    highlights = BEST_SCORED
    programs = """
        SELECT 'the chosen program' AS subject,
               string_agg(program, '; ' ORDER BY candidate) AS program, sum(rules) AS rules
        FROM candidates WHERE chosen GROUP BY run
    """

    @abstractmethod
    def learner(self, language: str) -> type["Learner"]: ...

    def strategies(self, language: str) -> Sequence[str]:
        return self.learner(language).strategies

    def check(self, request: Request) -> dict[str, Any]:
        return self.learner(request.language).check(request)

    def plan(self, request: Request) -> Plan:
        warnings: list[str] = []
        learner = self.learner(request.language).read(request, warnings)
        warn(warnings)
        return Plan(learner.spec(), partial(_train, learner))

    def reopen(self, writer: "Writer", data: Path, valid: Path | None) -> Train:
        run = writer.run
        return partial(_train, self.learner(run.spec["language"]).reread(run, data, valid))


def _train(learner: "Learner", session: "Session") -> str:
    from progsmith.flows.derivation import learn_derivation

    # The compiled kernel is for the CPU, and a GPU loops over frames, so it must be asked for.
    device = session.named_device if learner.can_use_device else "cpu"
    searches = learner.searches(session.run.spec["seed"], device)
    grammars = {target: search.problem.grammar for target, search in searches.items()}
    record = learner.record(session.run, grammars)
    return learn_derivation(session, searches, record, learner.flow, learner.has_slow_fits, device)
