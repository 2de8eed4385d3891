"""Solve one circuit problem at once."""

import os
from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import Any

from progsmith.common.errors import require_at_least, require_known
from progsmith.common.settings import configure
from progsmith.languages.circuits.problem import Source
from progsmith.search.circuits import solver
from progsmith.search.circuits.settings import CircuitSettings


def synth(
    file: str | os.PathLike[str],
    *,
    strategy: str = "auto",
    time: float = 60,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Solve a SyGuS file. The `verdict` is "solved", "infeasible", or "fail" with a `reason`."""
    started = monotonic()
    require_at_least(time=(time, 0), seed=(seed, 0))
    strategy = require_known("strategy", strategy.lower(), solver.STRATEGIES)
    chosen = configure(CircuitSettings(), settings or {})
    source = Source.read(Path(file))
    result = solver.Solver(strategy, chosen, seed, started + time).solve(source)
    if result.verdict == solver.INFEASIBLE:
        return {"verdict": result.verdict, "response": "infeasible", "method": result.method}
    if result.verdict == solver.OPEN:
        reason = solver.LIMITS.get(result.ran_out, f"the {time:g} s ran out. Raise --time")
        return {"verdict": "fail", "response": "fail", "reason": reason}
    assert result.circuit is not None
    return {
        "verdict": result.verdict,
        "response": source.problem.definition(result.circuit),
        "method": result.method,
        "rules": result.rules,
        "minimal": result.minimal,
    }
