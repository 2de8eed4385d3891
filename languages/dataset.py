"""The questions of a run: those to learn from, and those to validate on."""

import hashlib
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.questions import Example, Triplet, group
from progsmith.languages.language import Data, Language, Templated
from progsmith.languages.templates import Posed


@dataclass(frozen=True)
class Dataset:
    source: Data
    """Everything in the training folder, held-out questions included."""
    triplets: list[Triplet]
    valid: Data
    posed_inputs: Mapping[str, Any] | None = None
    """What the triplets of a templated language run on, in place of the source's inputs."""
    posed_valid: Sequence[Posed] | None = None
    """One for each validation example of such a language."""


def read_labelled(language: Language, path: Path, split: str = "train") -> Data:
    """Read data in which every example must have its answer and its input."""
    data = language.read(path, need_answers=True, split=split)
    require_inputs(data)
    return data


def require_inputs(data: Data) -> None:
    for example in data.examples:
        if example.input not in data.inputs:
            raise InputError(missing_input(data, example))


def missing_input(data: Data, example: Example) -> str:
    return (
        f"{data.examples_file}, {example.place}: input {example.input} is not in {data.inputs_file}"
    )


def read_dataset(language: Language, path: Path, valid: Path | None, holdout: float) -> Dataset:
    """A templated language has no triplets yet: they wait until its inputs have been read."""
    source = read_labelled(language, path)
    share = holdout if valid is None else 0
    training = [e for e in source.examples if not is_held_out(e, source, share)]
    triplets = [] if isinstance(language, Templated) else group(training)
    if valid is not None:
        return Dataset(source, triplets, read_labelled(language, valid, "val"))
    held_out = [e for e in source.examples if is_held_out(e, source, share)]
    return Dataset(source, triplets, replace(source, examples=held_out))


def is_held_out(example: Example, source: Data, share: float) -> bool:
    # By the text alone, so that appended questions move no other. The first always trains.
    by_lot = zlib.crc32(example.question.encode()) < share * 2**32
    return by_lot and example.question != source.examples[0].question


def digest(items: Iterable[object]) -> str:
    """Fingerprint what was read, so that saving a file in another way changes nothing."""
    fingerprint = hashlib.sha256()
    for item in items:
        fingerprint.update(ascii(item).encode())
    return fingerprint.hexdigest()
