"""The page, and the reviews that are kept there."""

import datetime
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from progsmith.common.activity import doing
from progsmith.common.errors import InputError, warn
from progsmith.common.files import require_data, writing_to
from progsmith.data.databases.places import as_place, data_files
from progsmith.data.lessons import saved_place
from progsmith.data.review import Kept, read_review
from progsmith.jobs.registry import open_store
from progsmith.jobs.run import PathLike


def open_page(
    data: PathLike,
    *,
    run: str | None = None,
    port: int = 0,
    store: PathLike | None = None,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serve a page about this data until Ctrl-C. `ready` is given its address, with the token.

    By default, the run that last learned what was taught about the data answers, or `pretrained`.
    """
    from progsmith._page.desk import Desk
    from progsmith._page.server import serve

    where = saved_place(data)
    with doing("reading the data"):
        desk = Desk(
            require_data(where) if isinstance(where, Path) else where, open_store(store), run
        )
    with doing(None):
        serve(desk, port, ready or print)


def keep(data: Any, reply: Mapping[str, Any], title: str | None = None) -> dict[str, str]:
    """Add a reply's program to the review beside the data."""
    kept = Kept(saved_place(data))
    return {**kept.add(reply, title)._asdict(), "wrote": str(kept.file)}


def review(file: PathLike, out: PathLike, *, input: Any = None) -> dict[str, Any]:
    """Run a review on its own data, or on `input`, and write a workbook or a web page.

    `{date}` in `out` stands for today's. An item that has no answer has a `reason`.
    """
    from progsmith._page.answers import review_file
    from progsmith.jobs.review import run_review

    path = review_target(Path(file), Path(out), input)
    with doing("running the review"):
        reviewed = run_review(Path(file), input)
    content = review_file(reviewed, path.suffix)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    fields = "answer", "columns", "reading", "program", "sql", "notes", "doubt", "reason"
    items = [
        {"title": reply["question"], **{name: reply[name] for name in fields if name in reply}}
        for reply in reviewed.replies
    ]
    warn(f"{reply['question']}: {reply.caution}" for reply in reviewed.replies if reply.caution)
    unanswered = sum(item["answer"] is None for item in items)
    return {"wrote": str(path), "unanswered": unanswered, "items": items}


def review_target(file: Path, out: Path, input: Any) -> Path:
    """Refuse a name of another kind, and one that is the data's or would join its tables."""
    if out.suffix.lower() not in (".xlsx", ".html", ".htm"):
        raise InputError(f"{out}: a review is written as .xlsx or .html")
    path = Path(str(out).replace("{date}", str(datetime.date.today())))
    for place in as_place(input), read_review(file).input:
        if isinstance(place, Path) and place.exists():
            is_among = path.suffix.lower() == ".xlsx" and path.resolve().parent == place.resolve()
            if is_among or (path.exists() and any(map(path.samefile, data_files(place)))):
                raise InputError(f"{out}: that is part of the data. Write the review elsewhere.")
    return path
