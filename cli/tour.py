"""What `demo` shows by default: a conversation about a small database."""

import contextlib
import os
import sys
from pathlib import Path

from progsmith._asking import pretrained
from progsmith.cli import output
from progsmith.cli.conversation import Conversation
from progsmith.common.files import writing_to
from progsmith.jobs.registry import open_store
from progsmith.languages.tables.shop import write_shop

_LINES = [
    "What was the total amount for each country in 2024?",
    "What were the total takings in Kenya?",
    "takings means amount",
    "What were the total takings in Kenya?",
    "How many orders were sent back?",
    "= 45",
    "How many orders were sent back?",
]


def tour(as_json: bool) -> None:
    """Each tour has a new folder, so that it undoes nothing that was taught after another."""
    home = open_store(None).root / "demo-data"
    names = (f"shop-{number}" if number > 1 else "shop" for number in range(1, sys.maxsize))
    file = next(home / name for name in names if not (home / name).exists()) / "shop.sqlite"
    with contextlib.suppress(ValueError):  # Windows has no path from one drive to another.
        file = Path(os.path.relpath(file))
    with writing_to(file):
        file.parent.mkdir(parents=True)
        write_shop(file)
    conversation = Conversation(pretrained(), str(file), as_json=as_json)
    for line in _LINES:
        print(f"> {line}", file=sys.stderr) if as_json else output.say(f"> {line}")
        conversation.hear(line)
        output.say()
    print(f"Go on with: progsmith ask {file}", file=sys.stderr)
