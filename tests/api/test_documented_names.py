"""The commands, flags and Python names that the docs show are those of the code."""

import inspect
import re
from pathlib import Path

import pytest
from typer.main import get_command

import progsmith
from progsmith.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
TEXT = "\n".join(page.read_text("utf-8") for page in PAGES if page.stem != "benchmarks")
FLAG = r"(?<![\w-])--[a-z][a-z-]*"
FENCE = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
CODE = [*"\n".join(FENCE.findall(TEXT)).splitlines(), *re.findall("`(.+?)`", FENCE.sub("", TEXT))]
COMMANDS = get_command(app).commands
FLAGS = {name: {f for p in c.params for f in p.opts} | {"--help"} for name, c in COMMANDS.items()}


def test_each_command_that_is_shown_takes_the_flags_that_it_is_shown_with():
    shown = set()
    for code in CODE:
        command, flags = code.removeprefix("progsmith ").split(" ")[0], re.findall(FLAG, code)
        if command in COMMANDS or re.match("progsmith [a-z]", code):
            assert set(flags) <= FLAGS[command], code
            shown.add(command)
        elif command.startswith("--") and command != "--resources":  # That one is Dask's.
            assert any(set(flags) <= taken for taken in FLAGS.values()), code
    assert shown == set(COMMANDS)


def test_each_python_name_that_is_shown_exists_with_its_keywords():
    from progsmith.jobs.series.poses.run import PoseRun  # It has every method of a `Run`, and more.

    calls = re.findall(r"(?<![\w/.-])(progsmith|run)\.([a-zA-Z]\w+)(\(.*)?", "\n".join(CODE))
    assert len(calls) > 40
    for owner, name, arguments in calls:
        # Those are a module, an entry point and a file.
        if owner == "progsmith" and name not in ("prefect_flows", "languages", "toml"):
            assert name in progsmith.__all__
        if arguments:
            function = getattr(progsmith if owner == "progsmith" else PoseRun, name)
            keywords = re.findall(r"(\w+)=", re.sub(r'"[^"]*"|(?<!^)\(.*?\)', "", arguments))
            inspect.signature(function).bind_partial(**dict.fromkeys(keywords))


@pytest.mark.parametrize("name", ["check", "learn", "resume", "synth", "serve"])
def test_a_command_passes_on_its_flags_with_the_functions_defaults(name):
    taken = inspect.signature(getattr(progsmith, name)).parameters
    for flag in COMMANDS[name].params:
        if not flag.required and flag.name not in ("assignments", "store", "as_json"):
            assert flag.default == taken[flag.name].default, flag.name
