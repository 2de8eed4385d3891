"""The top of the report: which run this is, and its headline figures."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from progsmith._report.blocks import share, tiles, time_unit
from progsmith._report.history import History
from progsmith._report.markup import tag
from progsmith.store.views import TOTALS


def masthead(history: History, metric: str, headlines: Mapping[str, str]) -> Element:
    [run] = history.rows("FROM runs")
    status = f"{run['status']} ({run['stop_reason']})"
    if run["stop_reason"] in (None, run["status"]) or run["status"] == "failed":
        status = run["status"]
    facts = [run["language"], f"strategy {run['strategy']}", f"seed {run['seed']}"]
    return tag(
        "header",
        tag("p", "progsmith run", class_="kicker"),
        tag("h1", run["run"]),
        tag("p", " · ".join([*facts, f"begun {run['created'][:10]}", status]), class_="lead"),
        tiles(_headlines(history, metric, headlines)),
    )


def _headlines(history: History, metric: str, own: Mapping[str, str]) -> dict[str, str]:
    rounds, facts = history.rounds, dict(own)
    if rounds and rounds[-1]["validation"] is not None:
        facts = {metric + history.on_examples: share(rounds[-1]["validation"])} | facts
    seconds = history.rows(TOTALS)[0]["seconds"]
    unit, size = time_unit(seconds)
    return facts | {"Rounds": f"{len(rounds):,}", "Time": f"{seconds / size:.1f} {unit}"}
