"""Put the sections together."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from xml.etree.ElementTree import Element, tostring

from progsmith._report.blocks import Section, slug
from progsmith._report.failures import failures
from progsmith._report.history import History
from progsmith._report.learning import learning_curves
from progsmith._report.markup import tag
from progsmith._report.masthead import masthead
from progsmith._report.settings import settings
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
        top = masthead(history, contents.metric, contents.headlines)
    sections = [*filter(None, contents.sections), settings(run, main_settings)]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NOTHING_FROM_OUTSIDE),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", f"{run.name} · progsmith"),
        tag("style", resources.files(__package__).joinpath("style.css").read_text("utf-8")),
    )
    links = (tag("a", section.title, href=f"#{slug(section.title)}") for section in sections)
    body = tag("body", top, tag("nav", links), tag("main", map(_section, sections)))
    page = tag("html", head, body, lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _section(section: Section) -> Element:
    heading = tag("h2", section.title), tag("p", section.lead, class_="lead")
    return tag("section", heading, section.content, id=slug(section.title))
