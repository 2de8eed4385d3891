"""The job of learning classifiers of time series, from arrays or from recordings."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from progsmith.jobs.derivation.job import DerivationJob
from progsmith.jobs.job import BuiltIn, Form, Sample

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.derivation.learner import Learner
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun


class SeriesKind(NamedTuple):
    """All that differs between the kinds of series data."""

    learner: type["Learner"]
    run: Callable[["StoredRun", str], "Run"]
    report: Callable[["History"], "Contents"]
    generate: Callable[[Path, int, int], None]


def _arrays() -> SeriesKind:
    from progsmith.jobs.series.sequences.learner import SequenceLearner
    from progsmith.jobs.series.sequences.report import contents
    from progsmith.jobs.series.sequences.run import SequenceRun
    from progsmith.languages.sequences.generate import write_sample

    return SeriesKind(SequenceLearner, SequenceRun, contents, write_sample)


def _recordings() -> SeriesKind:
    from progsmith.jobs.series.poses.learner import PoseLearner
    from progsmith.jobs.series.poses.report import contents
    from progsmith.jobs.series.poses.run import PoseRun
    from progsmith.languages.poses.generate import write_sample

    return SeriesKind(PoseLearner, PoseRun, contents, write_sample)


_KINDS = {"sequences": _arrays, "poses": _recordings}
_SEQUENCES = Form("learn derivation", "a classifier of sequences")
_POSES = Form("learn behaviours", "behaviours from pose tracks")


class SeriesJob(DerivationJob):
    name = "series"
    languages = (
        BuiltIn(
            "sequences", "data.npy and labels.npy, or NAME_TRAIN.ts,", _SEQUENCES, Sample(2000)
        ),
        BuiltIn("poses", "poses/ and labels/", _POSES, Sample(14_400), is_loose=True),
    )
    flags = ("--fps",)
    main_settings = (
        *("data.holdout", "program.max_rules", "program.cost_weight", "rules.windows"),
        *("poses.fps", "poses.pixels_per_cm", "poses.parts", "labels.behaviours"),
        *("labels.subjects", "labels.annotated", "bouts.threshold", "bouts.min_length"),
    )

    def recognises(self, language: str, data: Path) -> bool:
        """Other jobs' folders are offered too, so this must not load the search."""
        from progsmith.data.recordings import folder as recordings
        from progsmith.data.sequences import folder as arrays

        return {"sequences": arrays.recognise, "poses": recordings.recognise}[language](data)

    def language_for(self, named: str, data: Path) -> str:
        """Poses are sequences too, so that name serves for both."""
        is_poses = self.recognises("poses", data) and not self.recognises("sequences", data)
        return "poses" if is_poses else named

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        _KINDS[language]().generate(folder, size, seed)

    def learner(self, language: str) -> type["Learner"]:
        return _KINDS[language]().learner

    def load(self, run: "StoredRun", device: str) -> "Run":
        return _KINDS[run.spec["language"]]().run(run, device)

    def report(self, history: "History") -> "Contents":
        return _KINDS[history.run.spec["language"]]().report(history)

    def report_on(self, history: "History", data: Path, settings: Mapping[str, Any]) -> "Contents":
        from progsmith.jobs.series.poses.report import contents_for

        is_poses = history.run.spec["language"] == "poses"
        return (contents_for if is_poses else super().report_on)(history, data, settings)


JOB = SeriesJob()
