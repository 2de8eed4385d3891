"""The arguments and flags that several commands share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from progsmith.common.settings import gather, parse_assignments

Data = Annotated[Path, Argument(metavar="DATA", help="A data folder.")]
Program = Annotated[str | None, Argument(help="By default, the one it has now.")]
Question = Annotated[str, Argument(help="The question, in quotes.")]
RunName = Annotated[str, Argument(metavar="RUN", help="The name of a run.")]

Config = Annotated[Path | None, Option(metavar="FILE", help="Settings, in TOML.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, in place of local workers.")
]
Device = Annotated[str, Option(help="auto, cpu, cuda or mps.")]
Fps = Annotated[float | None, Option(help="For poses: frames a second.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Language = Annotated[
    str | None, Option(help="A name, or your own FILE.py. By default, it is told from the data.")
]
OwnLanguage = Annotated[
    str | None, Option("--language", metavar="FILE.py", help="For a run in your own language.")
]
MinBout = Annotated[
    float | None, Option(metavar="SECONDS", help="For poses: drop bouts that are shorter.")
]
MinConfidence = Annotated[
    float | None,
    Option(metavar="0..1", help="For questions: withhold an answer that is less sure."),
]
Problem = Annotated[
    str | None, Option(metavar="FILE", help="In a run of circuits, take only this problem.")
]
PrefectProfile = Annotated[
    str | None, Option(metavar="NAME", help="Report to the server of this Prefect profile.")
]
Rounds = Annotated[int | None, Option(help="The run's total number of rounds.")]
Rules = Annotated[
    int | None, Option(help="Use the table's program of this size, not the chosen one.")
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Set = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]
Size = Annotated[int | None, Option(help="The number of examples.")]
Store = Annotated[
    Path | None, Option(metavar="DIR", help="By default PROGSMITH_STORE, or ./progsmith-store.")
]
Threshold = Annotated[
    float | None, Option(help="For poses: the probability from which a behaviour is on.")
]
Strategy = Annotated[str | None, Option(help="The search to use.")]
Time = Annotated[float | None, Option(metavar="SECONDS", help="This command's wall clock.")]
Valid = Annotated[Path | None, Option(metavar="DATA", help="By default, part of DATA is held out.")]
Workers = Annotated[int | None, Option(help="Worker processes. By default, one for each core.")]

_SETTING_FLAGS = {
    "fps": "poses.fps",
    "threshold": "bouts.threshold",
    "min_bout": "bouts.min_length",
    "min_confidence": "min_confidence",
}


def for_python(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Return a command's arguments for the function of its name, where `--set` is `settings`."""
    arguments = {name: value for name, value in flags.items() if name != "as_json"}
    arguments["settings"] = parse_assignments(arguments.pop("assignments") or [])
    return arguments


def settings_in(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Merge a command's `--config`, its `--set`, and its flags that stand for settings."""
    given = {setting: flags.get(flag) for flag, setting in _SETTING_FLAGS.items()}
    return gather(flags.get("config"), parse_assignments(flags.get("assignments") or []), given)
