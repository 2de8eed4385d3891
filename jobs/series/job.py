"""The job of learning classifiers of time series, from arrays or from recordings."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from progsmith.jobs.derivation.job import DerivationJob
from progsmith.jobs.job import BuiltIn, Form, Sample

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.derivation.learner import Learner
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun


class SeriesKind(ABC):
    """One kind of series data. Each method imports only what it needs."""

    language: BuiltIn

    @abstractmethod
    def recognises(self, data: Path) -> bool: ...

    @abstractmethod
    def generate(self, folder: Path, size: int, seed: int) -> None: ...

    @abstractmethod
    def learner(self) -> type["Learner"]: ...

    @abstractmethod
    def load(self, run: "StoredRun", device: str) -> "Run": ...

    @abstractmethod
    def report(self, history: "History") -> "Contents": ...


class Arrays(SeriesKind):
    language = BuiltIn(
        "sequences",
        "data.npy and labels.npy",
        Form("learn derivation", "a classifier of sequences"),
        Sample(2000),
    )

    def recognises(self, data: Path) -> bool:
        from progsmith.languages.sequences.folder import recognise

        return recognise(data)

    def generate(self, folder: Path, size: int, seed: int) -> None:
        from progsmith.languages.sequences.generate import write_sample

        write_sample(folder, size, seed)

    def learner(self) -> type["Learner"]:
        from progsmith.jobs.series.sequence_learner import SequenceLearner

        return SequenceLearner

    def load(self, run: "StoredRun", device: str) -> "Run":
        from progsmith.jobs.series.sequence_run import SequenceRun

        return SequenceRun(run, device)

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.derivation.report import contents

        return contents(history, "Validation F1", history.run.spec["schema"]["classes"])


class Recordings(SeriesKind):
    """Pose tracks and sensor tables."""

    language = BuiltIn(
        "poses",
        "poses/ and labels/",
        Form("learn behaviours", "behaviours from pose tracks"),
        Sample(14_400),
        is_loose=True,
    )

    def recognises(self, data: Path) -> bool:
        from progsmith.data.recordings.folder import recognise

        return recognise(data)

    def generate(self, folder: Path, size: int, seed: int) -> None:
        from progsmith.languages.poses.generate import write_sample

        write_sample(folder, size, seed)

    def learner(self) -> type["Learner"]:
        from progsmith.jobs.series.pose_learner import PoseLearner

        return PoseLearner

    def load(self, run: "StoredRun", device: str) -> "Run":
        from progsmith.jobs.series.pose_run import PoseRun

        return PoseRun(run, device)

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.series.pose_report import contents

        return contents(history)


_KINDS = {kind.language.name: kind for kind in (Arrays(), Recordings())}


class SeriesJob(DerivationJob):
    name = "series"
    languages = tuple(kind.language for kind in _KINDS.values())
    flags = ("--fps",)
    main_settings = (
        *("data.holdout", "program.max_rules", "program.cost_weight", "rules.windows"),
        *("poses.fps", "poses.pixels_per_cm", "poses.parts", "labels.behaviours"),
        *("labels.subjects", "labels.annotated", "bouts.threshold", "bouts.min_length"),
    )

    def recognises(self, language: str, data: Path) -> bool:
        return _KINDS[language].recognises(data)

    def language_for(self, named: str, data: Path) -> str:
        """Poses are sequences too, so that name serves for both."""
        return "poses" if self.recognises("poses", data) else named

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        _KINDS[language].generate(folder, size, seed)

    def learner(self, language: str) -> type["Learner"]:
        return _KINDS[language].learner()

    def load(self, run: "StoredRun", device: str) -> "Run":
        return _KINDS[run.spec["language"]].load(run, device)

    def report(self, history: "History") -> "Contents":
        return _KINDS[history.run.spec["language"]].report(history)


JOB = SeriesJob()
