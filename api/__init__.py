"""Learn small, readable programs from examples that carry answers but no programs.

The names below are the whole public interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from progsmith._data import check, generate
from progsmith._demo import demo
from progsmith._history import report
from progsmith._learning import learn, resume
from progsmith._reading import connect, load, runs, sql
from progsmith._run import Run
from progsmith._synth import synth
from progsmith.common.errors import InputError, ProgsmithError

if TYPE_CHECKING:
    from progsmith._estimator import SequenceClassifier

__all__ = [
    "InputError",
    "ProgsmithError",
    "Run",
    "SequenceClassifier",
    "check",
    "connect",
    "demo",
    "generate",
    "learn",
    "load",
    "report",
    "resume",
    "runs",
    "sql",
    "synth",
]


def __getattr__(name: str) -> Any:
    """Import scikit-learn only for those who use the estimator."""
    if name != "SequenceClassifier":
        raise AttributeError(f"module 'progsmith' has no attribute '{name}'")
    from progsmith._estimator import SequenceClassifier

    return SequenceClassifier
