"""Begin or reopen a question run."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.errors import warn
from progsmith.common.settings import flatten
from progsmith.data.answers import SETS, Spelling, normalise
from progsmith.data.lessons import holds_lessons
from progsmith.jobs.job import Plan, Request, Train
from progsmith.jobs.questions import advising, stored
from progsmith.jobs.questions.checks import answer_warnings
from progsmith.jobs.questions.languages import (
    for_new_run,
    language_of,
    library_of,
    question_language,
)
from progsmith.jobs.questions.settings import (
    A_LESSON,
    new_settings,
    require_models,
    stored_settings,
)
from progsmith.jobs.questions.sources import Sources, read_sources
from progsmith.languages.custom.checks import try_modules
from progsmith.languages.custom.modules import ModuleFault
from progsmith.languages.custom.watchdog import ModuleHung, Watchdog
from progsmith.languages.dataset import Data, Dataset
from progsmith.store import views
from progsmith.store.writer import Writer
from progsmith.tasks.session import Session


def plan(request: Request) -> Plan:
    """A run may begin with known programs, or with what an earlier run has learned."""
    language, changes = question_language(request.language), dict(request.changes)
    if earlier := request.flags.get("--from"):
        changes = advising.inherited_settings(earlier, language, changes)
    if is_taught := bool(earlier) and holds_lessons(request.data):
        changes = {"validation.holdout": 0} | changes
    new_settings(language, request.strategy, changes)  # It refuses them before the slow reading.
    train, valid = read_sources(language, request.data, request.valid)
    schema, library, settings = for_new_run(
        language, train, request.strategy, changes, bool(earlier)
    )
    require_models(settings)
    sources = Sources(language, settings, train, valid, bool(library.bound))
    watchdog = Watchdog(settings.modules.timeout, request.deadline)
    if not language._has_templates:
        with watchdog.naming(train.inputs):
            warn(try_modules(library, train.inputs, train.examples))
    warn(answer_warnings(language, library, train))
    advice = [*advising.inherited_advice(earlier, library)] if earlier else []
    for programs in filter(None, [request.flags.get("--programs"), *[request.data] * is_taught]):
        advice += advising.known_programs(Path(programs), language, library, settings)
    spec = {
        "settings": flatten(settings),
        "schema": schema,
        "modules": library.names[1:],
        "spelling": asdict(_spelling(train)),
        "fingerprints": stored.fingerprints(train, valid),
        "from": earlier and earlier.name,
    }
    rows = {
        **stored.first_rows(train, sources.triplets),
        "advice": [row | {"advice": at, "round": 0} for at, row in enumerate(advice)],
    }
    with watchdog.naming(train.inputs):
        weights = earlier and advising.inherited_weights(earlier, library, settings, train.inputs)
    return Plan(spec, partial(_train, sources), rows, weights)


def reopen(writer: Writer, data: Path, valid: Path | None) -> Train:
    language = language_of(writer.run)
    settings, binds = stored_settings(language, writer.run.spec), bool(library_of(writer.run).bound)
    require_models(settings)
    sources = Sources(language, settings, *read_sources(language, data, valid), binds)
    stored.admit_appended(writer, sources.train, sources.valid, sources.triplets)
    return partial(_train, sources)


def _spelling(train: Data) -> Spelling:
    words = {
        str(normalise(e.answer)): e.written
        for e in train.examples
        if e.written is not None and not any(isinstance(a, SETS) for a in (e.answer, e.written))
    }
    return Spelling.of((example.answer for example in train.examples), words)


def _train(sources: Sources, session: Session) -> str:
    session.workers.warm_up("progsmith.search.questions.engines.lexicon.attempt")
    from progsmith.flows.questions import learn_questions
    from progsmith.jobs.questions.record import StoredQuestions, open_record
    from progsmith.search.questions.loop.setup import Setup

    settings, run, datasets = sources.settings, session.run, list[Dataset]()

    def read() -> tuple[Setup, StoredQuestions]:
        datasets.append(sources.dataset(session))
        return open_record(session, sources.language, datasets[-1])

    session.workers.guard = watchdog = Watchdog(settings.modules.timeout, session.budget.deadline)
    try:
        with watchdog.watching():
            stop_reason = learn_questions(session, read)
    except (ModuleFault, ModuleHung) as fault:
        inputs: dict[str, Any] = {}
        for dataset in datasets:
            inputs |= {**dataset.valid.inputs, **dataset.inputs}
        error = fault.naming(inputs)
        is_late = isinstance(fault, ModuleHung) and fault.is_out_of_time
        if is_late and views.round_totals(run)["rounds"]:  # Then the module may only be slow.
            warn([str(error)])
            return "time"
        raise error from None
    if run.spec.get("from") and len(sources.triplets) <= A_LESSON:
        unsolved = views.query(run, "SELECT question FROM questions WHERE pool = 'unsolved'")
        warn([f'No program gives the answer to "{row["question"]}"' for row in unsolved])
    return stop_reason
