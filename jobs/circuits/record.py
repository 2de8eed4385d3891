"""Circuit problems in the store: their text, each try, and each counterexample."""

from collections.abc import Iterable, Mapping
from typing import Any

from progsmith.languages.circuits.problem import Source
from progsmith.search.circuits.solver import History, Try
from progsmith.search.circuits.state import State
from progsmith.store import views
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Tables

_PROBLEMS = ["sources", "tries", "problems"]


def source_rows(sources: Iterable[Source]) -> Tables:
    rows = [{"problem": s.name, "inputs": s.facts.inputs, "text": s.text} for s in sources]
    return {"sources": rows}


def read_sources(run: StoredRun) -> list[Source]:
    with views.connect([run], ["sources"]) as connection:
        rows = views.select(connection, "SELECT problem, text FROM sources ORDER BY problem")
    return [Source(row["problem"], row["text"]) for row in rows]


def read_problems(run: StoredRun) -> list[dict[str, Any]]:
    with views.connect([run], _PROBLEMS) as connection:
        return views.select(connection, "FROM problems")


def read_state(run: StoredRun) -> State:
    with views.connect([run], [*_PROBLEMS, "counterexamples", "scored"]) as connection:
        problems = views.select(connection, "FROM problems")
        found = views.select(connection, "FROM counterexamples ORDER BY round")
        (scored,) = views.select(connection, "SELECT count(*) AS count FROM scored")
    rows: dict[str, tuple[int, ...]] = {}
    for row in found:
        rows[row["problem"]] = (*rows.get(row["problem"], ()), int(row["bits"][::-1] or "0", 2))
    return State(
        views.round_totals(run)["rounds"],
        scored["count"],
        {p["problem"]: History(p["tries"], rows.get(p["problem"], ())) for p in problems},
        {
            p["problem"]: Try(p["method"], p["verdict"], ran_out=p["ran_out"] or "")
            for p in problems
            if p["tries"]
        },
    )


def round_rows(before: State, tries: Mapping[Source, Try]) -> Tables:
    tables: dict[str, list[dict[str, Any]]] = {"tries": [], "scored": [], "counterexamples": []}
    for source, result in tries.items():
        place = {"round": before.rounds + 1, "problem": source.name}
        circuit = {"program": result.circuit, "rules": result.rules}
        number = {"try": before.histories[source.name].tries + 1, "ran_out": result.ran_out or None}
        tables["tries"].append(vars(result) | place | circuit | number)
        if result.score is None:
            continue
        place["candidate"] = before.candidates + len(tables["scored"])
        tables["scored"].append(
            place | circuit | {"score": result.score, "penalty": 1 - result.score}
        )
        for row in result.counterexamples:
            values = {name: row >> at & 1 for at, name in enumerate(source.problem.unknown.inputs)}
            inputs = " ".join(f"{name}={value}" for name, value in values.items())
            bits = "".join(map(str, values.values()))
            tables["counterexamples"].append(place | {"inputs": inputs, "bits": bits})
    return tables
