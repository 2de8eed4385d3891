"""Users' pins and rejections, as rows. Later rows overrule earlier ones."""

from collections.abc import Sequence
from typing import Any

from progsmith.common.arrays import Integers
from progsmith.common.words import wording
from progsmith.languages.library import Library
from progsmith.search.questions.advice import Advice
from progsmith.store import views
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Writer


def advice_rows(run: StoredRun) -> list[dict[str, Any]]:
    return views.query(run, "SELECT * EXCLUDE (run) FROM advice ORDER BY advice")


def read_advice(run: StoredRun, library: Library) -> Advice:
    verdicts = (
        (row["verdict"], row["question"], library.parse(row["program"]) if row["program"] else ())
        for row in advice_rows(run)
    )
    return Advice.of(verdicts)


def add_advice(writer: Writer, verdict: str, question: str, program: str | None) -> None:
    counts = "SELECT (SELECT count(*) FROM advice) advice, (SELECT count(*) FROM rounds) round"
    [row] = views.query(writer.run, counts)
    writer.commit(
        {"advice": [row | {"verdict": verdict, "question": question, "program": program}]}
    )


def advised_since(
    run: StoredRun, questions: Sequence[str], last_round: Integers
) -> tuple[int, ...]:
    """Return the triplets with a pin or a rejection that is newer than their last try."""
    rounds = {wording(row["question"]): row["round"] for row in advice_rows(run)}
    keys = enumerate(wording(question) for question in (questions if rounds else []))
    return tuple(at for at, key in keys if rounds.get(key, -1) >= last_round[at])
