"""Solve one circuit problem at once."""

import os
from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from progsmith.common.errors import require_at_least, require_known
from progsmith.common.settings import configure
from progsmith.languages.circuits.source import Source
from progsmith.search.circuits import solver
from progsmith.search.circuits.settings import CircuitSettings


def synth(
    file: str | os.PathLike[str],
    *,
    strategy: str = "auto",
    time: float = 60,
    seed: int = 0,
    brackets: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Solve a SyGuS file. The `verdict` is "solved", "infeasible", or "fail" with a `reason`.

    A file with several `check-synth` commands has a response to each, and their results under
    `checks`. The rest is of the last, or of the first that fails. `brackets` puts a definition
    inside the outer brackets of SyGuS 2.1.
    """
    started = monotonic()
    require_at_least(time=(time, 0), seed=(seed, 0))
    strategy = require_known("strategy", strategy.lower(), solver.STRATEGIES)
    chosen = configure(CircuitSettings(), settings or {})
    last, search = Source.read(Path(file)), solver.Solver(strategy, chosen, seed, started + time)
    earlier = [Source.read(Path(file), check) for check in range(last.problem.commands.checks - 1)]
    results = [_result(each, search.solve(each), time, brackets) for each in (*earlier, last)]
    if not earlier:
        return results[0]
    deciding = next((result for result in results if result["verdict"] == "fail"), results[-1])
    return deciding | {"response": "\n".join(r["response"] for r in results), "checks": results}


def _result(source: Source, result: solver.Try, time: float, brackets: bool) -> dict[str, Any]:
    if result.verdict == solver.INFEASIBLE:
        return {"verdict": result.verdict, "response": "infeasible", "method": result.method}
    if result.verdict == solver.OPEN:
        reason = solver.LIMITS.get(result.ran_out, f"the {time:g} s ran out. Raise --time")
        return {"verdict": "fail", "response": "fail", "reason": reason}
    assert result.circuit is not None
    definition = source.problem.definition(result.circuit)
    return {
        "verdict": result.verdict,
        "response": f"(\n{definition}\n)" if brackets else definition,
        "method": result.method,
        "rules": result.rules,
        "minimal": result.minimal,
    }
