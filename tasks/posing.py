"""Read a templated language's inputs on the workers, and make triplets of the questions."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.questions import Example, group
from progsmith.jobs.questions import stored_data as question_data
from progsmith.languages.dataset import Dataset, is_held_out
from progsmith.languages.language import Data, Decipher, Templated
from progsmith.languages.templates import Posed, template_of
from progsmith.store.readings import Readings
from progsmith.store.runs import Store
from progsmith.tasks.session import Session
from progsmith.tasks.workers import Workers

_FILES_PER_CHUNK, _CHUNKS_PER_WORKER = 4, 12
_WARNINGS_SHOWN = 10
_log = logging.getLogger("progsmith")


def deciphering(
    store: Store | None, workers: Workers, report: Callable[[int, int], None] | None = None
) -> Decipher:
    """The workers get only bytes. `report` is told how many files are read, and how many not."""

    def decipher(read: Callable[[bytes], Any], reader: str, paths: Sequence[Path]) -> list[Any]:
        kept = store and Readings(store, reader)
        results = [kept and kept.get(path.read_bytes()) for path in paths]
        missing = [at for at, result in enumerate(results) if result is None]
        size = _FILES_PER_CHUNK * _CHUNKS_PER_WORKER * max(1, workers.count)
        while missing:
            contents, missing = (
                {at: paths[at].read_bytes() for at in missing[:size]},
                missing[size:],
            )
            found = workers.map(
                partial(_each, read), [*contents.values()], len, chunk=_FILES_PER_CHUNK
            )
            for (at, content), result in zip(contents.items(), found, strict=True):
                results[at] = result
                if kept:
                    kept.put(content, result)
            if report:
                report(len(paths) - len(missing), len(missing))
        return results

    return decipher


def _each(read: Callable[[bytes], Any], contents: list[bytes]) -> list[Any]:
    return list(map(read, contents))


def refusals(data: Data, posed: Sequence[Posed]) -> list[str]:
    """Describe why examples are left out, each reason at the first example that it hits."""
    places: dict[str, str] = {}
    for example, one in zip(data.examples, posed, strict=True):
        if one.refusal:
            places.setdefault(one.refusal, example.place)
    found = [f"{data.examples_file}, {place}: {why}" for why, place in places.items()]
    total = f"{sum(bool(one.refusal) for one in posed)} of {len(posed)} examples are left out"
    return [*found[:_WARNINGS_SHOWN], f"{data.examples_file}: {total}"] if found else []


def pose_dataset(
    session: Session, language: Templated, dataset: Dataset, holdout: float
) -> Dataset:
    """Make a triplet of each template on each kind of input, and commit those that are new."""
    run, source = session.writer.run, dataset.source

    def report(read: int, unread: int) -> None:
        session.report(0, {"read": read, "unread": unread})

    decipher = deciphering(run.store, session.workers, report)
    known = [*dict.fromkeys(map(template_of, question_data.triplet_texts(run)))]
    posed = language.pose(source, run.spec["schema"], known, decipher)
    for warning in (warnings := refusals(source, posed)):
        _log.warning("%s", warning)
    share = 0 if run.spec["valid"] else holdout
    held = [is_held_out(example, source, share) for example in source.examples]
    learned = [at for at, one in enumerate(posed) if not one.refusal and not held[at]]
    if not learned:
        raise InputError(f"No question is left to learn from. {warnings[0]}")
    valid = [one for one, is_held in zip(posed, held, strict=True) if is_held]
    if run.spec["valid"]:
        known = [*dict.fromkeys(posed[at].template for at in learned)]
        valid = language.pose(dataset.valid, run.spec["schema"], known, decipher)
    examples = (
        Example(posed[at].question, str(at), source.examples[at].answer, "") for at in learned
    )
    inputs = {str(at): posed[at].item for at in learned}
    dataset = replace(dataset, triplets=group(examples), posed_inputs=inputs, posed_valid=valid)
    question_data.admit_triplets(session.writer, dataset)
    return dataset
