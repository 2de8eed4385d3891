"""The job of learning classifiers of time series."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.jobs.candidates import BEST_SCORED
from progsmith.jobs.derivation.tables import CATALOG, PROGRAMS
from progsmith.jobs.job import BuiltIn, Form, Job, Plan, Request, Sample, Train

if TYPE_CHECKING:
    from progsmith._report.history import History
    from progsmith._report.page import Contents
    from progsmith.jobs.run import Run
    from progsmith.store.runs import StoredRun
    from progsmith.store.writer import Writer

_SEQUENCES = Form("learn derivation", "a classifier of sequences")
_POSES = Form("learn behaviours", "behaviours from pose tracks")


class SeriesJob(Job):
    name = "series"
    languages = (
        BuiltIn("sequences", "data.npy and labels.npy", _SEQUENCES, Sample(2000)),
        BuiltIn("poses", "poses/ and labels/", _POSES, Sample(14_400), is_loose=True),
    )
    flags = ("--fps",)
    main_settings = (
        *("data.holdout", "program.max_rules", "program.cost_weight", "rules.windows"),
        *("poses.fps", "poses.pixels_per_cm", "poses.parts", "labels.behaviours"),
        *("labels.subjects", "labels.annotated", "bouts.threshold", "bouts.min_length"),
    )
    catalog, programs, highlights = CATALOG, PROGRAMS, BEST_SCORED

    def recognises(self, language: str, data: Path) -> bool:
        package = "data.recordings" if language == "poses" else "languages.sequences"
        return bool(import_module(f"progsmith.{package}.folder").recognise(data))

    def language_for(self, named: str, data: Path) -> str:
        """Poses are sequences too, so that name serves for both."""
        return "poses" if self.recognises("poses", data) else named

    def strategies(self, language: str) -> Sequence[str]:
        return _part(language).STRATEGIES  # type: ignore[no-any-return]

    def generate(self, language: str, folder: Path, size: int, seed: int) -> None:
        _part(language).generate(language, folder, size, seed)

    def check(self, request: Request) -> dict[str, Any]:
        part = _part(request.language)
        return part.check_with(request.language, request.data, _changes(request))  # type: ignore[no-any-return]

    def plan(self, request: Request) -> Plan:
        given = request.language, request.strategy, request.data, request.valid, _changes(request)
        return _part(request.language).plan(*given)  # type: ignore[no-any-return]

    def reopen(self, writer: "Writer", data: Path, valid: Path | None) -> Train:
        return _part(writer.run.spec["language"]).reopen(writer, data, valid)  # type: ignore[no-any-return]

    def load(self, run: "StoredRun", device: str) -> "Run":
        return _part(run.spec["language"]).load(run, device)  # type: ignore[no-any-return]

    def report(self, history: "History") -> "Contents":
        from progsmith.jobs.series.report import contents

        return contents(history)


def _part(language: str) -> Any:
    return import_module(f"progsmith.jobs.series.{language.removesuffix('s')}_plan")


def _changes(request: Request) -> dict[str, Any]:
    fps = {"poses.fps": request.flags["--fps"]} if "--fps" in request.flags else {}
    return {**request.changes, **fps}


JOB = SeriesJob()
