"""What stays the same in every round of the question loop."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TypeVar

from progsmith.common.seeds import stream
from progsmith.data.questions import Triplet
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.questions.stored_models import library_of
from progsmith.languages.dataset import Dataset
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.language import Data, Grader
from progsmith.languages.library import Library
from progsmith.search.questions.candidates import network_modules
from progsmith.search.questions.settings import QuestionSettings
from progsmith.search.questions.state import State
from progsmith.tasks.answers import current_graders
from progsmith.tasks.encoding import encoded, with_vectors
from progsmith.tasks.session import Session

_T = TypeVar("_T")


class Context:
    def __init__(self, session: Session, dataset: Dataset, settings: QuestionSettings) -> None:
        self.session, self.dataset, self.settings = session, dataset, settings
        self.run = session.writer.run
        self.seed: int = self.run.spec["seed"]
        language, schema = question_language(self.run.spec["language"]), self.run.spec["schema"]
        self.library = library_of(self.run)
        self.inputs = dataset.posed_inputs or dataset.source.inputs
        self.graders = language.graders(schema, self.inputs)
        self.network_modules = network_modules(self.library)
        self.posed_valid = _spaced(dataset.posed_valid or [], settings.validation.size)
        self.valid_graders = language.graders(schema, dataset.valid.inputs)

    @cached_property
    def valid(self) -> Data:
        examples = _spaced(self.dataset.valid.examples, self.settings.validation.size)
        valid, session = replace(self.dataset.valid, examples=examples), self.session
        model = self.settings.predictor.encoder
        return with_vectors(valid, model, self.run.store, session.workers, session.device)

    def encoded(self, questions: Sequence[str]) -> Sequence[str]:
        session, model = self.session, self.settings.predictor.encoder
        return encoded(questions, model, self.run.store, session.workers, session.device)

    def asked(self, state: State, batch: Sequence[int]) -> list[tuple[str, Grader]]:
        graders = current_graders(state.prior.library, self.inputs, self.graders)
        return [(state.questions[at], graders(self.dataset.triplets[at])) for at in batch]

    def graders_elsewhere(self, state: State) -> Callable[[int], Grader | None]:
        """Each asks for a triplet's first answer, but of a sample of all the inputs."""
        graders = current_graders(state.prior.library, self.inputs, self.graders)
        names = tuple(_spaced(sorted(self.inputs), self.settings.fits.other_inputs))
        if not self.settings.fits.surprise or len(names) == 1:
            return lambda _: None
        asking_for = cache(lambda answer: graders(Triplet("", names, (answer,) * len(names))))
        return lambda at: asking_for(self.dataset.triplets[at].answers[0])

    def examples(self, question_id: int, library: Library | None = None) -> Interpreter:
        triplet = self.dataset.triplets[question_id]
        return Interpreter.of(library or self.library, self.inputs, triplet)

    def torch_seed(self, round: int) -> int:
        return int(stream(self.seed, "torch", round).integers(2**31))


def _spaced(items: Sequence[_T], size: int) -> list[_T]:
    return [*items[:: max(1, len(items) // size)][:size]]
