"""A run of circuit problems."""

from collections import Counter
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import write_text
from progsmith.jobs.circuits.record import read_sources
from progsmith.jobs.run import PathLike, Run
from progsmith.languages.circuits import checks, verilog
from progsmith.languages.circuits.source import Source, read_folder
from progsmith.languages.circuits.syntax import parse_term, tree
from progsmith.search.circuits.solver import INFEASIBLE, LIMITS, OPEN, SOLVED
from progsmith.store import views

_STAMP = "progsmith circuit export, format 1"
_TREE_LINES = 200


class CircuitRun(Run):
    @cached_property
    def _rows(self) -> dict[str, dict[str, Any]]:
        return {row["problem"]: row for row in views.query(self._stored, "FROM problems")}

    @cached_property
    def _sources(self) -> dict[str, Source]:
        return {source.name: source for source in read_sources(self._stored)}

    def problem(self, name: str | None) -> Run:
        if name is None:
            return self
        wanted = Path(name).name
        found = [each for each in self._rows if wanted in (each, Path(each).stem)]
        if not found:
            hint = suggest(wanted, self._rows)
            raise InputError(f"Run '{self.name}' has no problem '{name}'. {hint}")
        narrowed = CircuitRun(self._stored, self._device)
        narrowed._rows = {found[0]: self._rows[found[0]]}
        return narrowed

    def predict(self, data: PathLike) -> list[dict[str, Any]]:
        """Return the run's SyGuS response to each file, found by the file's text."""
        return [self._reply(source) for source in read_folder(Path(data))]

    def evaluate(self, data: PathLike) -> dict[str, Any]:
        """Count the files that the run has decided, with every circuit checked again."""
        counts = dict.fromkeys([SOLVED, INFEASIBLE, OPEN, "wrong"], 0)
        for source in read_folder(Path(data)):
            row = self._by_text.get(source.text, {"verdict": OPEN})
            wrong = row["verdict"] == SOLVED and not _passes(source, row["program"])
            counts["wrong" if wrong else row["verdict"]] += 1
        total, decided = sum(counts.values()), counts[SOLVED] + counts[INFEASIBLE]
        return {"examples": total, "accuracy": decided / total, **counts}

    def export(self, out: PathLike) -> Path:
        """Write one .sl or .v file with every answer, or a folder with both for each problem."""
        path = Path(out)
        decided = [name for name, row in self._rows.items() if row["verdict"] != OPEN]
        if not decided:
            raise InputError(f"Run '{self.name}' has no verdict to export yet.")
        if path.suffix.lower() in (".v", ".sv"):
            files = {path: self._verilog(decided)}
        elif path.suffix.lower() in (".sl", ".sy", ".smt2"):
            files = {path: self._sygus(decided)}
        else:
            files = {path / name: self._sygus([name]) for name in decided}
            for name in (name for name in decided if self._rows[name]["program"]):
                files[(path / name).with_suffix(".v")] = self._verilog([name])
        for file in files:
            if file.exists() and _STAMP[:-1].encode() not in file.read_bytes()[:80]:
                raise InputError(f"{file}: exists, and is not an export. Choose another place.")
        for file, text in files.items():
            write_text(file, text)
        return path

    def _summary(self, limit: int) -> dict[str, Any]:
        rows = list(self._rows.values())
        counts = Counter(row["verdict"] for row in rows)
        shown = sorted(rows, key=lambda row: row["verdict"] != OPEN)[:limit]
        columns = ("problem", "inputs", "verdict", "method", "rules", "minimal")
        drawn = next((row for row in [*shown, *rows] if row["program"]), None)
        notes = [f"{r['problem']}: {LIMITS[r['ran_out']]}" for r in shown if r["ran_out"] in LIMITS]
        if drawn and limit:
            notes += [drawn["problem"], *islice(tree(parse_term(drawn["program"])), _TREE_LINES)]
            if (more := drawn["rules"] - _TREE_LINES) > 0:
                notes.append(f"... and {more:,} more")
        return {
            **{verdict: counts[verdict] for verdict in (SOLVED, INFEASIBLE, OPEN)},
            "problems": [{column: row[column] for column in columns} for row in shown],
            "listing": notes,
        }

    @cached_property
    def _by_text(self) -> dict[str, dict[str, Any]]:
        return {self._sources[name].text: row for name, row in self._rows.items()}

    def _reply(self, source: Source) -> dict[str, Any]:
        row = self._by_text.get(source.text)
        if row is None or row["verdict"] == OPEN:
            reason = "no verdict yet" if row else "not a problem of this run; use progsmith synth"
            return {"prediction": None, "program": None, "reason": reason, "problem": source.name}
        prediction = self._response(row["problem"])
        return {"prediction": prediction, "program": row["program"], "problem": source.name}

    def _response(self, name: str) -> str:
        circuit = self._rows[name]["program"]
        return self._sources[name].problem.definition(circuit) if circuit else INFEASIBLE

    def _sygus(self, names: list[str]) -> str:
        return f"; {_STAMP}\n" + "".join(f"; {name!a}\n{self._response(name)}\n" for name in names)

    def _verilog(self, names: list[str]) -> str:
        parts, modules = [f"// {_STAMP}\n"], verilog.Names()
        for name in names:
            if circuit := self._rows[name]["program"]:
                problem, title = self._sources[name].problem, modules.new(Path(name).stem)
                parts.append(verilog.module(problem, title, parse_term(circuit)))
            else:
                parts.append(f"// {name!a} is infeasible.\n")
        return "\n".join(parts)


def _passes(source: Source, circuit: str) -> bool:
    commands, term = source.problem.commands, parse_term(circuit)
    return checks.derives(commands, term) and checks.counterexample(commands, term) is None
