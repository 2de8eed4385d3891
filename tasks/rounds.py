"""The tasks that begin and end the rounds of every loop."""

from typing import Any, TypeVar

from progsmith.store.record import Changes, Record
from progsmith.tasks.session import Round, Session
from progsmith.tasks.step import step

_State = TypeVar("_State")
_Work = TypeVar("_Work")


@step
def restore(record: Record[_State, Any]) -> _State:
    """Read the last commit."""
    return record.restore()


@step
def commit(
    session: Session,
    round: Round,
    record: Record[_State, _Work],
    before: _State,
    after: _State,
    work: _Work,
) -> Changes:
    """Publish all that the round has changed, at once."""
    changes = record.changes(round.number, before, after, work)
    summary = {**changes.summary, "round": round.number, "seconds": round.seconds}
    session.writer.commit({**changes.rows, "rounds": [summary]}, changes.weights)
    return changes
