"""The arguments and flags that several commands share."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from progsmith.common.settings import gather, parse_assignments

Data = Annotated[Path, Argument(metavar="DATA", help="A data folder.")]
Program = Annotated[str | None, Argument(help="By default, the one it has now.")]
Question = Annotated[str, Argument(help="The question, in quotes.")]
RunName = Annotated[str, Argument(metavar="RUN", help="The name of a run.")]

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Language = Annotated[
    str | None, Option(help="A name, or your own FILE.py. By default, it is told from the data.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Size = Annotated[int | None, Option(help="The number of examples.")]

_Command = Callable[..., Any]


def _flag(kind: Any, help: str, metavar: str | None = None, *spelling: str) -> Any:
    return Annotated[kind | None, Option(*spelling, metavar=metavar, help=help)]


_SHARED: dict[str, Any] = {
    "as_json": Json,
    "assignments": _flag(list[str], "Change a setting. Repeatable.", "KEY=VALUE", "--set"),
    "cluster": _flag(str, "A Dask scheduler, in place of local workers.", "ADDRESS"),
    "config": _flag(Path, "Settings, in TOML.", "FILE"),
    "device": Annotated[str, Option(help="auto, cpu, cuda or mps.")],
    "fps": _flag(float, "For poses: frames a second."),
    "language": _flag(str, "For a run in your own language.", "FILE.py", "--language"),
    "min_bout": _flag(float, "For poses: drop bouts that are shorter.", "SECONDS"),
    "min_confidence": _flag(float, "For questions: withhold an answer that is less sure.", "0..1"),
    "prefect_profile": _flag(str, "Report to the server of this Prefect profile.", "NAME"),
    "problem": _flag(str, "In a run of circuits, take only this problem.", "FILE"),
    "rounds": _flag(int, "The run's total number of rounds."),
    "rules": _flag(int, "Use the table's program of this size, not the chosen one."),
    "store": _flag(Path, "By default PROGSMITH_STORE, or ./progsmith-store.", "DIR"),
    "strategy": _flag(str, "The search to use."),
    "threshold": _flag(float, "For poses: the probability from which a behaviour is on."),
    "time": _flag(float, "This command's wall clock.", "SECONDS"),
    "valid": _flag(Path, "By default, part of DATA is held out.", "DATA"),
    "workers": _flag(int, "Worker processes. By default, one for each core."),
}
_DEFAULTS = {"as_json": False, "device": "auto"}
SETTINGS = "config", "assignments"
MACHINES = "workers", "cluster", "prefect_profile", "device"
_SETTING_FLAGS = {
    "fps": "poses.fps",
    "threshold": "bouts.threshold",
    "min_bout": "bouts.min_length",
    "min_confidence": "min_confidence",
}


def taking(*names: str) -> Callable[[_Command], _Command]:
    """Give a command these shared flags, after its own. They reach it as its `**flags`."""

    def extend(command: _Command) -> _Command:
        signature = Signature.from_callable(command)
        own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
        shared = [
            Parameter(n, Parameter.KEYWORD_ONLY, default=_DEFAULTS.get(n), annotation=_SHARED[n])
            for n in names
        ]
        vars(command)["__signature__"] = signature.replace(parameters=own + shared)
        return command

    return extend


def for_python(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return a command's `locals()` for the function of its name, where `--set` is `settings`."""
    own = {name: value for name, value in arguments.items() if name not in ("as_json", "flags")}
    flags: dict[str, Any] = own | arguments["flags"]
    flags["settings"] = parse_assignments(flags.pop("assignments") or [])
    return flags


def settings_in(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Merge a command's `--config`, its `--set`, and its flags that stand for settings."""
    given = {setting: flags.get(flag) for flag, setting in _SETTING_FLAGS.items()}
    return gather(flags.get("config"), parse_assignments(flags.get("assignments") or []), given)
