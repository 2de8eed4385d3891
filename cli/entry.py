"""Where the `progsmith` command starts.

Loading Typer takes longer than solving most circuits, so a plain `synth` command goes round it.
"""

import io
import sys
from typing import Any

from progsmith.cli.exits import with_exit_status
from progsmith.cli.responding import respond
from progsmith.common import activity
from progsmith.common.collector import collect_seldom

_PLAIN_FLAGS = {"--strategy": str, "--time": float, "--seed": int}


def main() -> None:
    collect_seldom()
    activity.keep_telling()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments := _plain_synth(sys.argv[1:]):
        with_exit_status(respond)(**arguments)
    else:
        from progsmith.cli import main as commands

        commands.main()


def _plain_synth(words: list[str]) -> dict[str, Any] | None:
    """Return the arguments of `synth FILE` with plain flags. Typer explains anything else."""
    if words[:1] != ["synth"]:
        return None
    found: dict[str, Any] = {}
    rest = iter(words[1:])
    for word in rest:
        if word in _PLAIN_FLAGS:
            try:
                found[word[2:]] = _PLAIN_FLAGS[word](next(rest))
            except (StopIteration, ValueError):
                return None
        elif word.startswith("-") or "file" in found:
            return None
        else:
            found["file"] = word
    return found if "file" in found else None
