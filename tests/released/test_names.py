"""No public name, argument, flag, setting or column may go. New ones are added to names.txt by:

python tests/released/test_names.py
"""

import inspect
import tempfile
from pathlib import Path

import typer

import progsmith
from progsmith.cli.main import app
from progsmith.common.settings import flatten
from progsmith.jobs.formulas.settings import FormulaSettings
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.questions.settings import new_settings
from progsmith.jobs.series.pose_settings import PoseSettings
from progsmith.jobs.series.sequence_settings import SequenceSettings
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.questions.settings import QuestionSettings

PINNED = Path(__file__).with_name("names.txt")
SETTINGS = QuestionSettings, SequenceSettings, CircuitSettings, PoseSettings, FormulaSettings


def parameters(function):
    """One that can be given by position is listed with its place."""
    for at, own in enumerate(inspect.signature(function).parameters.values()):
        yield own.name if own.kind in (own.KEYWORD_ONLY, own.VAR_KEYWORD) else f"{at}:{own.name}"


def surface():
    """Return the members of each part of the public interface."""
    found = {"progsmith": progsmith.__all__}
    for name in progsmith.__all__:
        thing = getattr(progsmith, name)
        if not inspect.isclass(thing):
            found[f"{name}()"] = [*parameters(thing)]
            continue
        for member, method in inspect.getmembers(thing, inspect.isfunction):
            is_public = (member[0] != "_" and name != "Module") or (
                member == "__init__" and name != "Run"
            )
            if is_public and method.__module__.startswith("progsmith"):
                found[f"{name}.{member}()"] = [*parameters(method)]
    for name, command in typer.main.get_command(app).commands.items():
        found[f"$ {name}"] = [spelling for option in command.params for spelling in option.opts]
    with tempfile.TemporaryDirectory() as store:
        for view in progsmith.sql("SHOW ALL TABLES", store=store):
            found[f"FROM {view['name']}"] = view["column_names"]
    found |= {settings.__name__: [*flatten(settings())] for settings in SETTINGS}
    found["QuestionSettings"] += filter(is_accepted, pinned()["QuestionSettings"])
    return found


def is_accepted(name):
    """A retired setting has no field, but can still be given."""
    try:
        new_settings(question_language("scenes"), "graph", {name: "false"})
    except progsmith.InputError as error:
        return not str(error).startswith("Unknown setting")
    return True


def pinned():
    lines = (line.partition(" = ") for line in PINNED.read_text().splitlines())
    return {part: members.split() for part, _, members in lines}


def entries(parts):
    return {(part, member) for part, members in parts.items() for member in ["", *members]}


def test_nothing_that_was_released_has_gone():
    assert entries(pinned()) - entries(surface()) == set()


def test_all_that_is_public_is_pinned():
    assert entries(surface()) - entries(pinned()) == set()


if __name__ == "__main__":
    old = pinned() if PINNED.exists() else {}
    parts = old | {p: [*dict.fromkeys([*old.get(p, []), *m])] for p, m in surface().items()}
    PINNED.write_text("".join(f"{part} = {' '.join(own)}\n" for part, own in parts.items()))
