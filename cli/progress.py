"""Progress on standard error: live bars on a terminal, and plain lines anywhere else."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from progsmith.common import activity

if TYPE_CHECKING:
    from progsmith.tasks.session import Progress


@contextlib.contextmanager
def showing_progress() -> Iterator[Callable[["Progress"], None]]:
    if not sys.stderr.isatty():
        yield _print_line
        return
    from rich import progress as rich
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner, headline = Spinner("dots"), Text()
    bars = rich.Progress(
        rich.TextColumn("{task.description}"), rich.BarColumn(), rich.MofNCompleteColumn()
    )
    rows: dict[str, rich.TaskID] = {}

    def update(progress: "Progress") -> None:
        headline.plain = progress.line(with_counts=False)
        for name, count in progress.counts.items():
            if name not in rows:
                rows[name] = bars.add_task(name)
            bars.update(rows[name], completed=count, total=sum(progress.counts.values()))

    def shown() -> Group:
        spinner.update(text=Text(activity.current()))
        return Group(spinner, headline, bars)

    with (
        activity.doing(None),
        Live(console=Console(stderr=True), transient=True, get_renderable=shown),
    ):
        yield update


def _print_line(progress: "Progress") -> None:
    activity.said_something()
    print(progress.line(), file=sys.stderr, flush=True)
