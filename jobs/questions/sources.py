"""A question run's data as it was read, and the triplets that are made of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from progsmith.common.errors import warn
from progsmith.data.questions import Triplet
from progsmith.jobs.questions import stored
from progsmith.jobs.questions.checks import data_warnings, left_out, read_complete
from progsmith.jobs.questions.preparing import file_reader
from progsmith.languages.dataset import Data, Dataset, held_out
from progsmith.languages.language import Language
from progsmith.languages.template_examples import as_templates
from progsmith.languages.templates import templates_in
from progsmith.search.questions.settings import QuestionSettings
from progsmith.tasks.session import Session


def read_sources(language: Language, data: Path, valid: Path | None) -> tuple[Data, Data | None]:
    train = read_complete(language, data)
    held = read_complete(language, valid, "val") if valid else None
    warn(data_warnings(language, train))
    return train, held


@dataclass(frozen=True)
class Sources:
    language: Language
    settings: QuestionSettings
    train: Data
    """Everything in the training folder, held-out questions included."""
    valid: Data | None
    binds: bool
    """Programs name what their input holds, so a question on another input is another triplet."""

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
        read_files = file_reader(session.workers, run.store, report)
        known = templates_in(stored.triplet_texts(run))
        dataset = self._split(as_templates(self.language, self.train, schema, known, read_files))
        stored.admit_triplets(session.writer, self.train, dataset.triplets)
        if self.valid is None:
            return dataset
        known = templates_in(triplet.question for triplet in dataset.triplets)
        valid = as_templates(self.language, self.valid, schema, known, read_files)
        return replace(dataset, valid=valid)

    @cached_property
    def _as_written(self) -> Dataset:
        dataset = self._split(self.train)
        return replace(dataset, valid=self.valid or dataset.valid)

    def _split(self, data: Data) -> Dataset:
        warn(left_out(data))
        share = 0 if self.valid else self.settings.validation.holdout
        return Dataset.split(data, held_out(self.train, share), self.binds)
