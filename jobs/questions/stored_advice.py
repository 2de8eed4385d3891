"""What users have said about a run's questions, as rows. Later rows overrule earlier ones."""

from collections.abc import Sequence
from typing import Any

from progsmith.common.arrays import Integers
from progsmith.languages.library import Library
from progsmith.search.questions.advice import Advice, wording
from progsmith.store import views
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Writer


def advice_rows(run: StoredRun) -> list[dict[str, Any]]:
    with views.connect(run.store, [run], ["advice"]) as connection:
        return views.select(connection, "SELECT * EXCLUDE (run) FROM advice ORDER BY advice")


def read_advice(run: StoredRun, library: Library) -> Advice:
    return Advice.of(
        (row["verdict"], row["question"], library.parse(row["program"]) if row["program"] else ())
        for row in advice_rows(run)
    )


def add_advice(writer: Writer, verdict: str, question: str, program: str | None) -> None:
    counts = "SELECT (SELECT count(*) FROM advice) advice, (SELECT count(*) FROM rounds) round"
    with views.connect(writer.run.store, [writer.run], ["advice", "rounds"]) as connection:
        [row] = views.select(connection, counts)
    writer.commit(
        {"advice": [row | {"verdict": verdict, "question": question, "program": program}]}
    )


def advised_since(
    run: StoredRun, questions: Sequence[str], last_round: Integers
) -> tuple[int, ...]:
    """Return the triplets that have had no try since they were last spoken of."""
    rounds = {wording(row["question"]): row["round"] for row in advice_rows(run)}
    spoken_of = enumerate(map(wording, questions if rounds else []))
    return tuple(at for at, key in spoken_of if rounds.get(key, -1) >= last_round[at])
