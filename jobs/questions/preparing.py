"""Make examples ready to answer. The slow parts run on the workers, and the store keeps them."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from progsmith.common.words import word_spans
from progsmith.languages.dataset import Data
from progsmith.languages.language import Language, Schema
from progsmith.languages.template_examples import ReadFiles
from progsmith.models.encoder import Encoder, Vectors, WordVectors
from progsmith.search.questions.answering.voting import Query
from progsmith.store.cache import ContentCache
from progsmith.store.runs import Store
from progsmith.tasks.caching import read_each
from progsmith.tasks.workers import Workers

if TYPE_CHECKING:
    from progsmith.search.questions.engines.engine import Engine

_CHUNK, _ROUGH_CHUNK = 32, 256


def queries_of(
    data: Data,
    language: Language,
    schema: Schema,
    engine: "Engine",
    vectors: WordVectors,
    workers: Workers,
) -> list[Query]:
    """Examples that have been made into templates are answered as they are, with no encoding."""
    items = [data.inputs.get(example.input) for example in data.examples]
    asked = [(example.question, item) for example, item in zip(data.examples, items, strict=True)]
    if engine.needs_input:
        asked = [(q, item if item is None else language.excerpt(item, q)) for q, item in asked]
    questions = asked if engine.has_templates else engine.encode(asked, vectors, workers)
    fast, rows = language.fast_grader(schema, data.inputs), (data.examples, questions, items, asked)
    return [
        Query(example, question, item, excerpt, data.fault(example), fast, excerpt is not item)
        for example, question, item, (_, excerpt) in zip(*rows, strict=True)
    ]


def file_reader(
    workers: Workers,
    store: Store | None,
    report: Callable[[int, int], None] = lambda read, unread: None,
) -> ReadFiles:
    """The workers get only bytes. `report` is told how many files are read, and how many not."""

    def read_files(name: str, read: Callable[[bytes], Any], paths: Sequence[Path]) -> list[Any]:
        kept = ContentCache(store, name, ".json") if store else None
        contents = [path.read_bytes for path in paths]
        return read_each(
            partial(_as_json, read), json.loads, contents, kept, workers, "cpu", report
        )

    return read_files


def word_vectors(
    workers: Workers, store: Store | None, device: str, encoder: Encoder, texts: Iterable[str]
) -> dict[str, Vectors]:
    name, size = ("rough-words", _ROUGH_CHUNK) if encoder.is_rough else ("words", _CHUNK)
    kept = ContentCache(store, name, ".safetensors") if store else None
    ordered = sorted(set(texts), key=lambda text: (len(text), text))
    chunks = [ordered[at : at + size] for at in range(0, len(ordered), size)]
    contents = [partial(str.encode, "\n".join([encoder.name, *chunk])) for chunk in chunks]
    stacked = read_each(partial(_encode, encoder, device), _parse, contents, kept, workers, device)
    found: dict[str, Vectors] = {}
    for chunk, vectors in zip(chunks, stacked, strict=True):
        ends = np.cumsum([len(word_spans(text)) for text in chunk])
        found |= dict(zip(chunk, np.split(vectors, ends[:-1]), strict=True))
    return found


def _as_json(read: Callable[[bytes], Any], content: bytes) -> bytes:
    return json.dumps(read(content)).encode()


def _encode(encoder: Encoder, device: str, content: bytes) -> bytes:
    _, *texts = content.decode().split("\n")
    return save({"vectors": np.concatenate(encoder.encode(texts, device))})


def _parse(saved: bytes) -> NDArray[Any]:
    try:
        return load(saved)["vectors"]
    except SafetensorError as error:
        raise ValueError(error) from None
