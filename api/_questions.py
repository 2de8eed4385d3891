"""The job of learning question programs: this module is a `Job`."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith._jobs import Plan
from progsmith._question_run import QuestionRun
from progsmith._template_run import TemplateRun
from progsmith.common.errors import InputError, suggest
from progsmith.common.settings import configure, flatten
from progsmith.languages.answers import Spelling, normalise
from progsmith.languages.dataset import Dataset, read_dataset, require_inputs
from progsmith.languages.language import Data, Language, Schema, Templated
from progsmith.languages.questions import conflicts
from progsmith.languages.registry import question_language
from progsmith.models.embeddings import locate_model
from progsmith.models.settings import NETWORKS
from progsmith.search.questions.settings import PRESETS, QuestionSettings
from progsmith.store import question_data
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Writer

if TYPE_CHECKING:
    from progsmith.tasks.session import Session

__all__ = ["check", "generate", "load", "plan", "reopen"]

STRATEGIES = ("graph",)
SAMPLE_SIZE = 4000
DEMO_ROUNDS = 7

_WARNINGS_SHOWN = 10
_log = logging.getLogger("progsmith")


def load(run: StoredRun, device: str) -> QuestionRun:
    is_templated = isinstance(question_language(run.spec["language"]), Templated)
    return (TemplateRun if is_templated else QuestionRun)(run, device)


def generate(language: str, folder: Path, size: int, seed: int) -> None:
    question_language(language).generate(folder, size, seed)


def check(language: str, path: Path) -> dict[str, Any]:
    reader = question_language(language)
    data = reader.read(path, need_answers=False)
    require_inputs(data)
    schema = _schema(reader, data, QuestionSettings())
    found = {
        "files": [str(data.examples_file), str(data.inputs_file)],
        "examples": len(data.examples),
        "answered": sum(example.answer is not None for example in data.examples),
        "questions": len({example.question for example in data.examples}),
        "inputs": len(data.inputs),
        "modules": len(reader.library(schema)) - 1,
        **schema,
    }
    if isinstance(reader, Templated):
        return found | _check_posing(reader, data, schema)
    return found | {"warnings": _warnings(data)}


def _check_posing(reader: Templated, data: Data, schema: Schema) -> dict[str, Any]:
    from progsmith.tasks.budget import Budget
    from progsmith.tasks.posing import deciphering, refusals
    from progsmith.tasks.workers import Workers

    with Workers(None, Budget()) as workers:
        posed = reader.pose(data, schema, [], deciphering(None, workers))
    kinds = {example.input: one.kind for example, one in zip(data.examples, posed, strict=True)}
    return {
        "kinds": dict(Counter(filter(None, kinds.values()))),
        "templates": len({one.template for one in posed if not one.refusal}),
        "triplets": len({one.question for one in posed if not one.refusal}),
        "warnings": _warnings(data) + refusals(data, posed),
    }


def plan(
    language: str, strategy: str, data: Path, valid: Path | None, changes: dict[str, Any]
) -> Plan:
    reader = question_language(language)
    settings = _settings(reader, changes)
    if Path(model := settings.neighbour.model).is_dir():
        neighbour = replace(settings.neighbour, model=str(Path(model).resolve()))
        settings = replace(settings, neighbour=neighbour)
    dataset = _read(language, data, valid, settings)
    schema = _schema(reader, dataset.source, settings)
    examples = dataset.source.examples
    own = {str(normalise(e.answer)): e.written for e in examples if e.written is not None}
    spec = {
        "settings": flatten(settings),
        "schema": schema,
        "modules": reader.library(schema).names[1:],
        "spelling": asdict(Spelling.of((example.answer for example in examples), own)),
        "fingerprints": question_data.fingerprints(dataset, valid is not None),
    }
    return Plan(spec, question_data.first_rows(dataset), partial(_train, dataset, settings))


def reopen(writer: Writer, data: Path, valid: Path | None) -> Callable[["Session"], str]:
    spec = writer.run.spec
    settings = configure(QuestionSettings(), spec["settings"])
    dataset = _read(spec["language"], data, valid, settings)
    question_data.admit_appended(writer, dataset)
    return partial(_train, dataset, settings)


def _settings(reader: Language, changes: dict[str, Any]) -> QuestionSettings:
    presets: dict[str, Mapping[str, Any]] = dict(PRESETS)
    if isinstance(reader, Templated):
        presets |= {name: {**PRESETS.get(name, {}), **own} for name, own in reader.PRESETS.items()}
    settings = configure(QuestionSettings(), changes, presets)
    if (network := settings.discriminator.network) not in NETWORKS:
        raise InputError(f"Unknown discriminator.network '{network}'. {suggest(network, NETWORKS)}")
    return settings


def _schema(reader: Language, data: Data, settings: QuestionSettings) -> Schema:
    if isinstance(reader, Templated):
        return reader.schema(data) | reader.options(settings.language, settings.discriminator.side)
    return reader.schema(data)


def _read(language: str, data: Path, valid: Path | None, settings: QuestionSettings) -> Dataset:
    dataset = read_dataset(question_language(language), data, valid, settings.validation.holdout)
    for warning in _warnings(dataset.source):
        _log.warning("%s", warning)
    if settings.neighbour.enabled:
        locate_model(settings.neighbour.model)  # Fail now, rather than in the middle of a round.
    return dataset


def _warnings(data: Data) -> list[str]:
    found = [f"{data.examples_file}, {conflict}" for conflict in conflicts(data.examples)]
    if (more := len(found) - _WARNINGS_SHOWN) > 0:
        return [*found[:_WARNINGS_SHOWN], f"{data.examples_file}: {more} more conflicts"]
    return found


def _train(dataset: Dataset, settings: QuestionSettings, session: "Session") -> str:
    session.workers.warm_up("progsmith.search.questions.attempt")
    from progsmith.flows.questions import learn_questions

    return learn_questions(session, dataset, settings)
