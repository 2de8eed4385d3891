"""A question run's data as it was read, and the triplets that are made of it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from progsmith.common.errors import warn
from progsmith.data.questions import Triplet
from progsmith.jobs.questions import stored_data
from progsmith.jobs.questions.checks import data_warnings, left_out
from progsmith.jobs.questions.reading import reading_on
from progsmith.languages.dataset import Data, Dataset, held_out, read_data
from progsmith.languages.language import Language
from progsmith.languages.library import Library
from progsmith.languages.template_examples import pose
from progsmith.languages.templates import templates_in
from progsmith.models.embeddings import locate_embedder
from progsmith.models.encoder import vector_size
from progsmith.search.questions.settings import QuestionSettings
from progsmith.tasks.session import Session


@dataclass(frozen=True)
class Sources:
    language: Language
    settings: QuestionSettings
    train: Data
    """Everything in the training folder, held-out questions included."""
    valid: Data | None
    binds: bool = False
    """Programs name what their input holds, so a question on another input is another triplet."""

    @classmethod
    def read(
        cls, language: Language, data: Path, valid: Path | None, settings: QuestionSettings
    ) -> "Sources":
        read = partial(read_data, language, need_answers=True)
        train, held = read(data), read(valid, split="val") if valid else None
        for own in filter(None, (train, held)):
            own.require_inputs()
        warn(data_warnings(language, train))
        return cls(language, settings, train, held)

    def with_modules(self, library: Library, settings: QuestionSettings) -> "Sources":
        """A model that is missing fails now, rather than in the middle of a round."""
        if settings.builder.enabled:
            if settings.builder.encoder:
                vector_size(settings.builder.encoder, "builder.encoder")
        else:
            if settings.neighbour.enabled:
                locate_embedder(settings.neighbour.model)
            if settings.predictor.encoder:
                vector_size(settings.predictor.encoder)
        return replace(self, settings=settings, binds=bool(library.bound))

    @property
    def triplets(self) -> list[Triplet]:
        """Those that are known before the workers have read anything: none, for templates."""
        return [] if self.language._has_templates else self._as_written.triplets

    def dataset(self, session: Session) -> Dataset:
        """Make a triplet of each question, or of each template on each kind of input."""
        if not self.language._has_templates:
            return self._as_written

        def report(read: int, unread: int) -> None:
            session.report(0, {"read": read, "unread": unread})

        run, schema = session.run, session.run.spec["schema"]
        read_files = reading_on(session.workers, run.store, report)
        known = templates_in(stored_data.triplet_texts(run))
        dataset = self._split(pose(self.language, self.train, schema, known, read_files))
        stored_data.admit_triplets(session.writer, self.train, dataset.triplets)
        if self.valid is None:
            return dataset
        known = templates_in(triplet.question for triplet in dataset.triplets)
        return replace(dataset, valid=pose(self.language, self.valid, schema, known, read_files))

    @cached_property
    def _as_written(self) -> Dataset:
        dataset = self._split(self.train)
        return replace(dataset, valid=self.valid or dataset.valid)

    def _split(self, data: Data) -> Dataset:
        warn(left_out(data))
        share = 0 if self.valid else self.settings.validation.holdout
        return Dataset.split(data, held_out(self.train, share), self.binds)
