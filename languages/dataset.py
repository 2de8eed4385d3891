"""The questions of a run: those to learn from, and those to validate on."""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.languages.language import Data, Language
from progsmith.languages.questions import Example, Triplet, group


@dataclass(frozen=True)
class Dataset:
    source: Data
    """Everything in the training folder, held-out questions included."""
    triplets: list[Triplet]
    valid: Data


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
    source = read_labelled(language, path)
    if valid is not None:
        return Dataset(source, group(source.examples), read_labelled(language, valid, "val"))

    def is_held_out(example: Example) -> bool:
        # By the text alone, so that appended questions move no other. The first always trains.
        by_lot = zlib.crc32(example.question.encode()) < holdout * 2**32
        return by_lot and example.question != source.examples[0].question

    training = group(example for example in source.examples if not is_held_out(example))
    held_out = list(filter(is_held_out, source.examples))
    return Dataset(source, training, replace(source, examples=held_out))


def digest(items: Iterable[object]) -> str:
    """Fingerprint what was read, so that saving a file in another way changes nothing."""
    fingerprint = hashlib.sha256()
    for item in items:
        fingerprint.update(ascii(item).encode())
    return fingerprint.hexdigest()
