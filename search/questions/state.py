"""Everything that the question loop carries from one round to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from progsmith.languages.library import Library
from progsmith.search.questions.building.builder import Builder
from progsmith.search.questions.calibration import Calibration
from progsmith.search.questions.prior import Prior
from progsmith.search.questions.proposers.built import Built
from progsmith.search.questions.proposers.enumerated import Enumerated
from progsmith.search.questions.proposers.frozen import Frozen
from progsmith.search.questions.proposers.nearest import Nearest, NearestRead
from progsmith.search.questions.proposers.predicted import Predicted
from progsmith.search.questions.proposers.proposer import Proposer, Situation
from progsmith.search.questions.proposers.shortest import Shortest
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.setup import Setup
from progsmith.search.questions.standing import Standing


def new_proposers(prior: Prior | Builder, settings: QuestionSettings) -> list[Proposer]:
    """Return those that are turned on, in the order in which they seed a graph."""
    builds = isinstance(prior, Builder)
    wanted: list[tuple[Proposer, object]] = [
        (_holding(prior), True),
        (Nearest(), settings.neighbour.enabled and not builds),
        (NearestRead(), settings.neighbour.enabled and builds and settings.builder.encoder),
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
    def prior(self) -> Prior | Builder:
        return cast(Predicted | Built, self.proposers[0]).prior

    @property
    def library(self) -> Library:
        return self.prior.library

    def with_prior(self, prior: Prior | Builder) -> "QuestionState":
        return replace(self, proposers=[_holding(prior), *self.proposers[1:]])

    def with_library(self, library: Library) -> "QuestionState":
        return self.with_prior(self.prior.with_library(library))

    def situation(self, setup: Setup) -> Situation:
        return Situation(setup, self.standing, self.library)


def _holding(prior: Prior | Builder) -> Proposer:
    return Built(prior) if isinstance(prior, Builder) else Predicted(prior)
