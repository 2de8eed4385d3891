"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[Path, Argument(metavar="DATA", help="A data folder.")]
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
# So that a script can pass --store to every command.
UnusedStore = Annotated[Path | None, Option(hidden=True)]
