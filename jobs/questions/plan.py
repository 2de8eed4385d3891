"""The job of learning question programs: this module is a `Job`."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from progsmith.common.errors import InputError, require_known
from progsmith.common.settings import configure, flatten
from progsmith.data.answers import Spelling, normalise
from progsmith.data.questions import conflicts
from progsmith.jobs.job import Plan, Request
from progsmith.jobs.questions import advising as _advising
from progsmith.jobs.questions import stored_data as question_data
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.questions.run import QuestionRun
from progsmith.jobs.questions.template_run import TemplateRun
from progsmith.languages.custom.adapter import Adapter
from progsmith.languages.custom.rehearsal import rehearse
from progsmith.languages.dataset import Dataset, read_dataset, require_inputs
from progsmith.languages.language import Data, Language, Schema, Templated
from progsmith.languages.library import Library
from progsmith.models.embeddings import locate_embedder
from progsmith.models.encoder import vector_size
from progsmith.models.settings import NETWORKS
from progsmith.search.questions.settings import PRESETS, STRATEGY_SETTINGS, QuestionSettings
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Writer

if TYPE_CHECKING:
    from progsmith.tasks.session import Session

__all__ = ["check", "generate", "load", "plan", "reopen"]

STRATEGIES = tuple(STRATEGY_SETTINGS)
SAMPLE_SIZE = 4000
DEMO_ROUNDS = 7

_WARNINGS_SHOWN = 10
_log = logging.getLogger("progsmith")


def load(run: StoredRun, device: str) -> QuestionRun:
    is_built_in = "plugin" not in run.spec
    if is_built_in and isinstance(question_language(run.spec["language"]), Templated):
        return TemplateRun(run, device)
    return QuestionRun(run, device)


def generate(language: str, folder: Path, size: int, seed: int) -> None:
    question_language(language).generate(folder, size, seed)


def check(request: Request) -> dict[str, Any]:
    language, path = request.language, request.data
    reader = question_language(language)
    data = reader.read(path, need_answers=False)
    require_inputs(data)
    schema = _schema(reader, data, QuestionSettings())
    library = reader.library(schema)
    found = {
        "files": [*dict.fromkeys(map(str, [data.examples_file, data.inputs_file]))],
        "examples": len(data.examples),
        "answered": sum(example.answer is not None for example in data.examples),
        "questions": len({example.question for example in data.examples}),
        "inputs": len(data.inputs),
        "modules": len(library) - 1,
        **{name: found for name, found in schema.items() if name != "choices"},
    }
    if isinstance(reader, Templated):
        return found | _check_posing(reader, data, schema)
    return found | {"warnings": _warnings(data) + _rehearse(reader, library, data)}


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


def plan(request: Request) -> Plan:
    language, strategy, data, valid = (
        request.language,
        request.strategy,
        request.data,
        request.valid,
    )
    changes, old = dict(request.changes), request.flags.get("--from")
    programs = request.flags.get("--programs") and Path(request.flags["--programs"])
    reader = question_language(language)
    if old:
        changes = _advising.inherited_settings(old, language, changes)
    settings = _settings(reader, strategy, changes)
    dataset = _read(language, data, valid, settings)
    source = dataset.source
    schema = _schema(reader, source, settings)
    library = reader.library(schema)
    for warning in _rehearse(reader, library, source):
        _log.warning("%s", warning)
    advice = [*_advising.inherited_advice(old, library)] if old else []
    if programs:
        advice += _advising.known_programs(programs, reader, library, settings.graph.max_size)
    own = {str(normalise(e.answer)): e.written for e in source.examples if e.written is not None}
    spec = {
        "settings": flatten(settings),
        "schema": schema,
        "modules": library.names[1:],
        "spelling": asdict(Spelling.of((example.answer for example in source.examples), own)),
        "fingerprints": question_data.fingerprints(dataset, valid is not None),
        "from": old and old.name,
    }
    rows = {"advice": [row | {"advice": at, "round": 0} for at, row in enumerate(advice)]}
    weights = _advising.inherited_weights(old, library, settings, source.inputs) if old else None
    train = partial(_train, dataset, settings)
    return Plan(spec, train, {**question_data.first_rows(dataset), **rows}, weights)


def reopen(writer: Writer, data: Path, valid: Path | None) -> Callable[["Session"], str]:
    spec = writer.run.spec
    settings = configure(QuestionSettings(), spec["settings"])
    dataset = _read(spec["language"], data, valid, settings)
    question_data.admit_appended(writer, dataset)
    return partial(_train, dataset, settings)


def _settings(reader: Language, strategy: str, changes: dict[str, Any]) -> QuestionSettings:
    if isinstance(reader, Templated) and strategy != "graph":
        raise InputError(f"Strategy '{strategy}' cannot learn charts. Use 'graph'.")
    own = getattr(reader, "PRESETS", {})
    presets = PRESETS | {name: PRESETS.get(name, {}) | flatten(own[name]) for name in own}
    settings = configure(QuestionSettings(), STRATEGY_SETTINGS[strategy] | changes, presets)
    require_known("discriminator.network", settings.discriminator.network, NETWORKS)
    models = {
        "neighbour.model": settings.neighbour.model,
        "predictor.encoder": settings.predictor.encoder,
    }
    folders = {key: Path(m).resolve() for key, m in models.items() if m and Path(m).is_dir()}
    return configure(settings, folders)


def _rehearse(reader: Language, library: Library, data: Data) -> list[str]:
    return rehearse(library, data) if isinstance(reader, Adapter) else []


def _schema(reader: Language, data: Data, settings: QuestionSettings) -> Schema:
    if isinstance(reader, Templated):
        return reader.schema(data) | reader.options(settings.language, settings.discriminator.side)
    return reader.schema(data)


def _read(language: str, data: Path, valid: Path | None, settings: QuestionSettings) -> Dataset:
    dataset = read_dataset(question_language(language), data, valid, settings.validation.holdout)
    for warning in _warnings(dataset.source):
        _log.warning("%s", warning)
    if settings.neighbour.enabled:
        locate_embedder(settings.neighbour.model)  # Fail now, rather than in the middle of a round.
    if settings.predictor.encoder:
        vector_size(settings.predictor.encoder)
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
