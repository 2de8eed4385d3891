"""Progress on standard error: live bars on a terminal, and plain lines anywhere else."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from progsmith.tasks.session import Progress

_STARTING = "Reading the data, and starting the server and the workers"


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[["Progress"], None]]:
    if not sys.stderr.isatty():
        yield _print_line
        return
    from rich import progress as rich
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner

    headline = Spinner("dots", _STARTING)
    bars = rich.Progress(
        rich.TextColumn("{task.description}"), rich.BarColumn(), rich.MofNCompleteColumn()
    )
    rows: dict[str, rich.TaskID] = {}

    def update(progress: "Progress") -> None:
        headline.update(text=", ".join(_describe(progress, [])))
        for name, count in progress.counts.items():
            if name not in rows:
                rows[name] = bars.add_task(name)
            bars.update(rows[name], completed=count, total=sum(progress.counts.values()))

    with Live(Group(headline, bars), console=Console(stderr=True), transient=True):
        yield update


def _print_line(progress: "Progress") -> None:
    counts = [f"{name} {count}" for name, count in progress.counts.items()]
    print(", ".join(_describe(progress, counts)), file=sys.stderr, flush=True)


def _describe(progress: "Progress", counts: list[str]) -> list[str]:
    shares = {"training": progress.training, "validation": progress.validation}
    score = [f"{name} {share:.1%}" for name, share in shares.items() if share is not None]
    if math.isinf(progress.seconds_left):
        return [f"{progress.run}: round {progress.round}", *counts, *score]
    left = timedelta(seconds=round(min(progress.seconds_left, 1e9)))
    return [f"{progress.run}: round {progress.round}", *counts, *score, f"{left} left"]
