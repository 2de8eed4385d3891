"""A question run's record of its data and of users' advice.

Examples may be appended; nothing else may change. Later advice overrules earlier.
"""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError
from progsmith.data.answers import as_text, normalise
from progsmith.data.questions import Example, Triplet
from progsmith.languages.dataset import Data
from progsmith.languages.inputs import Inputs
from progsmith.store import views
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Tables, Writer


def fingerprints(train: Data, valid: Data | None) -> dict[str, str]:
    return {name: value for name, (_, value) in _fingerprints(train, valid).items()}


def first_rows(train: Data, triplets: Sequence[Triplet]) -> Tables:
    return {"examples": example_rows(train, 0), **_triplet_rows(triplets, None)}


def admit_appended(
    writer: Writer, train: Data, valid: Data | None, triplets: Sequence[Triplet]
) -> None:
    """Commit the examples that were appended since the last command, or refuse the data."""
    run = writer.run
    for name, (file, value) in _fingerprints(train, valid).items():
        if run.spec["fingerprints"][name] != value:
            raise _changed(run, f"{file}: the {name} changed")
    stored = views.query(run, "SELECT * EXCLUDE (run) FROM examples ORDER BY example")
    for number, (old, new) in enumerate(zip(stored, train.examples, strict=False)):
        if old != _example_row(number, new):
            was = f'"{old["question"]}", input {old["input"]}, answer {old["answer"]}'
            raise _changed(run, f"{train.file}, {new.place}: changed from {was}")
    if (removed := len(stored) - len(train.examples)) > 0:
        raise _changed(run, f"{train.file}: changed; {removed} examples were removed")
    appended = example_rows(train, len(stored))
    rows = {"examples": appended, **_triplet_rows(triplets, run)}
    if any(rows.values()):
        writer.commit(rows)


def admit_triplets(writer: Writer, train: Data, triplets: Sequence[Triplet]) -> None:
    """Commit the triplets that are new or have grown, now that their templates are known."""
    stored = triplet_texts(writer.run)
    if stored != [triplet.question for triplet in triplets[: len(stored)]]:
        raise _changed(writer.run, f"{train.inputs.path}: what is read there changed")
    if (rows := _triplet_rows(triplets, writer.run))["triplets"]:
        writer.commit(rows)


def triplet_rows(run: StoredRun) -> list[dict[str, Any]]:
    query = "SELECT question, program, accuracy, examples FROM questions WHERE program != ''"
    return views.query(run, query)


def learned_rows(run: StoredRun, with_unanswered: bool) -> list[dict[str, Any]]:
    """A fit that came from a pin is left out, since the pin may have been forgotten."""
    query = f"""
        WITH found AS (
            SELECT search_id, list(program ORDER BY rank) AS programs,
                   list(weight ORDER BY rank) AS weights
            FROM fits SEMI JOIN questions USING (search_id)
            WHERE search_id NOT IN (SELECT search_id FROM searches WHERE stop_reason = 'pinned')
            GROUP BY search_id
        )
        SELECT question, examples, if(accuracy > 0, program, NULL) AS program, accuracy, input,
               programs, weights
        FROM questions LEFT JOIN found USING (search_id)
        WHERE accuracy > 0 OR {with_unanswered} ORDER BY question_id
    """
    rows = views.query(run, query) if run.has_rows("triplets") else []
    for row in rows:
        row["fits"] = [*zip(row.pop("programs") or (), row.pop("weights") or (), strict=True)]
    return rows


def triplet_texts(run: StoredRun) -> list[str]:
    query = "SELECT DISTINCT question_id, question FROM triplets ORDER BY 1"
    return [row["question"] for row in views.query(run, query)]


def advice_rows(run: StoredRun) -> list[dict[str, Any]]:
    query = "SELECT * EXCLUDE (run) FROM advice ORDER BY advice"
    return views.query(run, query) if run.has_rows("advice") else []


def add_advice(writer: Writer, verdict: str, question: str, program: str | None) -> None:
    counts = "SELECT (SELECT count(*) FROM advice) advice, (SELECT count(*) FROM rounds) round"
    [row] = views.query(writer.run, counts)
    writer.commit(
        {"advice": [row | {"verdict": verdict, "question": question, "program": program}]}
    )


def _fingerprints(train: Data, valid: Data | None) -> dict[str, tuple[Path, str]]:
    found = {"inputs": (train.inputs.path, fingerprint_of(train.inputs))}
    if valid:
        rows = (_example_row(0, example) for example in valid.examples)
        found["validation questions"] = valid.file, _digest(rows)
        found["validation inputs"] = valid.inputs.path, fingerprint_of(valid.inputs)
    return found


def fingerprint_of(inputs: Inputs) -> str:
    contents = inputs if inputs.fingerprints is None else inputs.fingerprints
    return _digest((name, contents[name]) for name in sorted(contents))


def _digest(items: Iterable[object]) -> str:
    """Fingerprint what was read, so that saving a file in another way changes nothing."""
    fingerprint = hashlib.sha256()
    for item in items:
        fingerprint.update(ascii(item).encode())
    return fingerprint.hexdigest()


def _changed(run: StoredRun, what: str) -> InputError:
    return InputError(
        f"{what} since run '{run.name}' began. Only appended questions can join a run: "
        "restore the file, or start a new run."
    )


def _example_row(number: int, example: Example) -> dict[str, Any]:
    text = as_text(normalise(example.answer))
    return {"example": number, "question": example.question, "input": example.input, "answer": text}


def example_rows(data: Data, first: int) -> list[dict[str, Any]]:
    return [_example_row(*pair) for pair in enumerate(data.examples[first:], first)]


def _triplet_rows(triplets: Sequence[Triplet], run: StoredRun | None) -> Tables:
    """Return those that the run, if it has begun, does not have with so many examples."""
    sizes = "SELECT question_id, max(examples) n FROM triplets GROUP BY 1"
    known = {row["question_id"]: row["n"] for row in views.query(run, sizes)} if run else {}
    round = views.round_totals(run)["rounds"] if run else 0
    rows = [
        {"question_id": at, "round": round, "question": t.question, "examples": len(t.inputs)}
        | {"input": t.inputs[0] if len({*t.inputs}) == 1 else None}
        for at, t in enumerate(triplets)
        if known.get(at) != len(t.inputs)
    ]
    return {"triplets": rows, "pool_events": [row | {"pool": "unmet"} for row in rows if round]}
