"""Circuit problems in the store: their text, each try, and each counterexample."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from progsmith.languages.circuits.source import Source
from progsmith.search.circuits.solver import History, Try
from progsmith.search.circuits.state import CircuitState, Tries
from progsmith.store import views
from progsmith.store.record import Changes, Record
from progsmith.store.runs import StoredRun
from progsmith.store.writer import Tables

_PROBLEMS = "FROM problems JOIN sources USING (problem) ORDER BY problem"


def source_rows(sources: Iterable[Source]) -> Tables:
    rows = [{"problem": s.name, "inputs": s.problem.inputs, "text": s.text} for s in sources]
    return {"sources": rows}


def read_sources(run: StoredRun) -> list[Source]:
    rows = views.query(run, "SELECT problem, text FROM sources ORDER BY problem")
    return [Source(row["problem"], row["text"]) for row in rows]


@dataclass(frozen=True)
class CircuitRecord(Record[CircuitState, Tries]):
    run: StoredRun

    def restore(self) -> CircuitState:
        [scored] = views.query(self.run, "SELECT count(*) AS count FROM scored")
        rows: dict[str, tuple[int, ...]] = defaultdict(tuple)
        for row in views.query(self.run, "FROM counterexamples ORDER BY round"):
            rows[row["problem"]] += (int(row["bits"][::-1] or "0", 2),)
        histories = {}
        for row in views.query(self.run, _PROBLEMS):
            last = Try(row["method"], row["verdict"], ran_out=row["ran_out"] or "")
            source = Source(row["problem"], row["text"])
            histories[source] = History(row["tries"], rows[source.name], last)
        return CircuitState(histories, scored["count"])

    def changes(
        self, round: int, before: CircuitState, after: CircuitState, work: Tries
    ) -> Changes:
        tables: dict[str, list[dict[str, Any]]] = {"tries": [], "scored": [], "counterexamples": []}
        for source, result in work.items():
            row = vars(result) | {"round": round, "problem": source.name, "program": result.circuit}
            row |= {"try": after.histories[source].tries, "ran_out": result.ran_out or None}
            tables["tries"].append(row)
            if result.score is not None:
                row = row | {"candidate": before.candidates + len(tables["scored"])}
                tables["scored"].append(row | {"penalty": 1 - result.score})
            tables["counterexamples"] += (row | _spelt(source, c) for c in result.counterexamples)
        return Changes({**after.pools, "searched": len(work)}, tables)


def _spelt(source: Source, row: int) -> dict[str, str]:
    bits = {name: str(row >> at & 1) for at, name in enumerate(source.problem.unknown.inputs)}
    return {"inputs": " ".join(map("=".join, bits.items())), "bits": "".join(bits.values())}
