"""A question run's record of its data. Examples may be appended; nothing else may change."""

from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.answers import normalise
from progsmith.data.questions import Example
from progsmith.languages.dataset import Dataset, digest
from progsmith.languages.language import Data
from progsmith.store import views
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Tables, Writer


def fingerprints(dataset: Dataset, own_validation: bool) -> dict[str, str]:
    return {name: value for name, (_, value) in _fingerprints(dataset, own_validation).items()}


def first_rows(dataset: Dataset) -> Tables:
    return _new_rows(dataset, known_examples=0, known_triplets={}, round=0)


def admit_appended(writer: Writer, dataset: Dataset) -> None:
    """Commit the examples that were appended since the last command, or refuse the data."""
    run = writer.run
    for name, (file, value) in _fingerprints(dataset, bool(run.spec["valid"])).items():
        if run.spec["fingerprints"][name] != value:
            raise _changed(run, f"{file}: the {name} changed")
    with views.connect(run.store, [run], ["examples"]) as connection:
        stored = views.select(connection, "SELECT * EXCLUDE (run) FROM examples ORDER BY example")
    source = dataset.source
    for number, (old, new) in enumerate(zip(stored, source.examples, strict=False)):
        if old != _example_row(number, new):
            was = f'"{old["question"]}", input {old["input"]}, answer {old["answer"]}'
            raise _changed(run, f"{source.examples_file}, {new.place}: changed from {was}")
    if len(source.examples) < len(stored):
        removed = len(stored) - len(source.examples)
        raise _changed(run, f"{source.examples_file}: changed; {removed} examples were removed")
    if len(source.examples) > len(stored):
        writer.commit(_new_rows(dataset, len(stored), *_known_triplets(run)))


def admit_triplets(writer: Writer, dataset: Dataset) -> None:
    """Commit the triplets that are new or have grown, now that their examples are posed."""
    stored = triplet_texts(writer.run)
    if stored != [triplet.question for triplet in dataset.triplets[: len(stored)]]:
        raise _changed(writer.run, f"{dataset.source.inputs_file}: what is read there changed")
    rows = _new_rows(dataset, len(dataset.source.examples), *_known_triplets(writer.run))
    if rows["triplets"]:
        writer.commit(rows)


def triplet_texts(run: StoredRun) -> list[str]:
    with views.connect(run.store, [run], ["triplets"]) as connection:
        query = "SELECT DISTINCT question_id, question FROM triplets ORDER BY 1"
        return [row["question"] for row in views.select(connection, query)]


def _known_triplets(run: StoredRun) -> tuple[dict[int, int], int]:
    """Return the number of examples in each, and the number of rounds so far."""
    with views.connect(run.store, [run], ["triplets", "rounds"]) as connection:
        query = "SELECT question_id, max(examples) n FROM triplets GROUP BY 1"
        sizes = {row["question_id"]: row["n"] for row in views.select(connection, query)}
        return sizes, len(views.select(connection, "FROM rounds"))


def _fingerprints(dataset: Dataset, own_validation: bool) -> dict[str, tuple[Path, str]]:
    found = {"inputs": _inputs(dataset.source)}
    if own_validation:
        rows = (_example_row(0, example) for example in dataset.valid.examples)
        found["validation questions"] = dataset.valid.examples_file, digest(rows)
        found["validation inputs"] = _inputs(dataset.valid)
    return found


def _inputs(data: Data) -> tuple[Path, str]:
    contents = data.inputs if data.contents is None else data.contents
    return data.inputs_file, digest((name, contents[name]) for name in sorted(contents))


def _changed(run: StoredRun, what: str) -> InputError:
    return InputError(
        f"{what} since run '{run.name}' began. Only appended questions can join a run: "
        "restore the file, or start a new run."
    )


def _example_row(number: int, example: Example) -> dict[str, Any]:
    answer = normalise(example.answer)
    text = answer if isinstance(answer, str) else str(answer).removesuffix(".0")
    return {"example": number, "question": example.question, "input": example.input, "answer": text}


def _new_rows(
    dataset: Dataset, known_examples: int, known_triplets: dict[int, int], round: int
) -> Tables:
    examples = enumerate(dataset.source.examples[known_examples:], known_examples)
    triplets = [
        {"question_id": at, "round": round, "question": t.question, "examples": len(t.inputs)}
        for at, t in enumerate(dataset.triplets)
        if known_triplets.get(at) != len(t.inputs)
    ]
    return {
        "examples": [_example_row(number, example) for number, example in examples],
        "triplets": triplets,
        "pool_events": [row | {"pool": "unmet"} for row in triplets if round],
    }
