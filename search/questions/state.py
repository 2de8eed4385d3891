"""Everything that the question loop carries from one round to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from progsmith.languages.library import Library
from progsmith.search.questions.calibration import Calibration
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.proposers.enumerated import Enumerated
from progsmith.search.questions.proposers.frozen import Frozen
from progsmith.search.questions.proposers.nearest import Nearest
from progsmith.search.questions.proposers.predicted import Predicted
from progsmith.search.questions.proposers.proposer import Proposer, Situation
from progsmith.search.questions.proposers.shortest import Shortest
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.setup import Setup
from progsmith.search.questions.standing import Standing


def new_proposers(prior: Prior, settings: QuestionSettings) -> list[Proposer]:
    """Return those that are turned on, in the order in which they seed a graph."""
    wanted: list[tuple[Proposer, object]] = [
        (Predicted(prior), True),
        (Nearest(), settings.neighbour.enabled),
        (Shortest(), True),
        (Frozen(), prior.library.copies),
        (Enumerated(), settings.enumeration.size),
    ]
    return [proposer for proposer, is_on in wanted if is_on]


@dataclass(frozen=True)
class QuestionState:
    standing: Standing
    proposers: Sequence[Proposer]
    """The first holds the prior."""
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)
    """For each `Outcome.source`, from the last validation."""

    @property
    def prior(self) -> Prior:
        return cast(Predicted, self.proposers[0]).prior

    @property
    def library(self) -> Library:
        return self.prior.library

    def with_prior(self, prior: Prior) -> "QuestionState":
        return replace(self, proposers=[Predicted(prior), *self.proposers[1:]])

    def with_library(self, library: Library) -> "QuestionState":
        return self.with_prior(self.prior.with_library(library))

    def situation(self, setup: Setup) -> Situation:
        return Situation(setup, self.standing, self.prior)
