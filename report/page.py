"""The whole page: which run it is, its job's sections, and its settings."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import PureWindowsPath
from xml.etree.ElementTree import Element

from progsmith._report.blocks import Section, code, share, slug, table, tiles, time_unit
from progsmith._report.history import History, failures, learning_curves
from progsmith._report.markup import tag, whole_page
from progsmith.store import views
from progsmith.store.runs import StoredRun

_NOTHING_FROM_OUTSIDE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


@dataclass(frozen=True)
class Contents:
    """What a job puts in the report."""

    metric: str
    """What `rounds.validation` measures."""
    sections: Sequence[Section | None]
    """In order. One that is None has nothing to show, and is left out."""
    headlines: Mapping[str, str] = field(default_factory=dict)


def plain_contents(history: History) -> Contents:
    """Return what can be said of any run."""
    return Contents("Validation", [learning_curves(history, "Validation"), failures(history)])


def render(
    run: StoredRun, fill: Callable[[History], Contents], main_settings: Sequence[str]
) -> str:
    with views.connect(run.store, [run]) as connection:
        history = History(run, connection)
        contents = fill(history)
        top = _masthead(history, contents)
    sections = [*filter(None, contents.sections), _settings(run, main_settings)]
    links = (tag("a", section.title, href=f"#{slug(section.title)}") for section in sections)
    body = tag("body", top, tag("nav", links), tag("main", map(_section, sections)))
    return whole_page(run.name, _NOTHING_FROM_OUTSIDE, _style(body), body)


def _style(body: Element) -> str:
    """A container query cannot read a variable, so the narrow rules repeat for each width."""
    files = resources.files(__package__)
    usual, narrow = (
        files.joinpath(f"{name}.css").read_text("utf-8") for name in ("style", "narrow")
    )
    widths = sorted({part.get("data-needs", "0") for part in body.iter()} - {"0"})
    return usual + "".join(narrow.replace("NEEDS", width) for width in widths)


def _section(section: Section) -> Element:
    heading = tag("h2", section.title), tag("p", section.lead, class_="lead")
    return tag("section", heading, section.content, id=slug(section.title))


def _masthead(history: History, contents: Contents) -> Element:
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
        tiles(_headlines(history, contents)),
    )


def _headlines(history: History, contents: Contents) -> dict[str, str]:
    rounds, facts = history.rounds, dict(contents.headlines)
    best = rounds and rounds[(rounds[-1]["best_round"] or 0) - 1]  # Or else the last.
    if best and best["validation"] is not None:
        facts = {contents.metric + history.on_examples: share(best["validation"])} | facts
    seconds = history.rows(views.TOTALS)[0]["seconds"]
    unit, size = time_unit(seconds)
    return facts | {"Rounds": f"{len(rounds):,}", "Time": f"{seconds / size:.1f} {unit}"}


def _settings(run: StoredRun, main: Sequence[str]) -> Section:
    rows = {
        name: {"Setting": code(name), "Value": code(json.dumps(value, ensure_ascii=False))}
        for name, value in run.spec["settings"].items()
    }
    shown = table("Frozen when the run began", [rows.pop(name) for name in main if name in rows])
    others = table("Those that tune the search", rows.values())
    folded = None if others is None else tag("details", tag("summary", "Show all"), others)
    # A report is passed on, so it keeps the data's name and not where it is. Either slash splits.
    data = PureWindowsPath(run.spec["data"]["path"]).name
    lead = f"The data was “{data}”, and the seed {run.spec['seed']}."
    return Section("Settings", lead, [shown, folded])
