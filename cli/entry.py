"""Where the `progsmith` command starts.

Loading Typer takes longer than solving most circuits, so a plain `synth` command goes round it.
"""

import getopt
import io
import sys
from typing import Any

import progsmith
from progsmith.cli import output
from progsmith.common import activity
from progsmith.common.process import collect_seldom

_PLAIN_FLAGS = {"--strategy": str, "--time": float, "--seed": int}


def main() -> None:
    collect_seldom()
    activity.keep_telling()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments := _plain_synth(sys.argv[1:]):
        with output.running_command():
            output.print_verdict(progsmith.synth(**arguments))
    else:
        from progsmith.cli import main as commands

        commands.main()


def _plain_synth(words: list[str]) -> dict[str, Any] | None:
    """Return the arguments of `synth FILE` with plain flags. Typer explains anything else."""
    if words[:1] != ["synth"]:
        return None
    try:
        flags, [file] = getopt.gnu_getopt(words[1:], "", [f"{flag[2:]}=" for flag in _PLAIN_FLAGS])
        return {"file": file} | {flag[2:]: _PLAIN_FLAGS[flag](value) for flag, value in flags}
    except (getopt.GetoptError, ValueError):
        return None
