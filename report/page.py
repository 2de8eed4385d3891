"""Put the sections together."""

from importlib import resources
from xml.etree.ElementTree import Element, tostring

from progsmith._report.blocks import Section, slug
from progsmith._report.history import History
from progsmith._report.markup import tag
from progsmith._report.masthead import masthead
from progsmith._report.sections import SECTIONS
from progsmith.store import views
from progsmith.store.runs import StoredRun

_NOTHING_FROM_OUTSIDE = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render(run: StoredRun) -> str:
    with views.connect([run]) as connection:
        history = History(run, connection)
        sections = [section for build in SECTIONS if (section := build(history))]
        top = masthead(history)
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
