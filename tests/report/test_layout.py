"""Every figure fits its box and can be read, in a real browser."""

import shutil
from pathlib import Path

import pytest

import progsmith
from progsmith.jobs.registry import open_store
from progsmith.store.writer import create_run

RELEASE = Path(__file__).parents[1] / "released" / "67b6137.zip"
RUNS = ["scenes", "tables", "arithmetic", "charts", "sequences", "poses", "formulas", "circuits"]
# The last is A4 paper, less its margins.
VIEWS = [("screen", 390), ("screen", 1024), ("screen", 1280), ("print", 718)]

FAULTS = """() => {
    const faults = [], seen = part => part.getClientRects().length > 0;
    const within = (part, box) => {
        const [inner, outer] = [part, box].map(element => element.getBoundingClientRect());
        return inner.left > outer.left - 1 && inner.right < outer.right + 1
            && inner.top > outer.top - 1 && inner.bottom < outer.bottom + 1;
    };
    for (const folded of document.querySelectorAll("details")) folded.open = true;
    for (const box of document.querySelectorAll(".picture")) {
        const fault = what => faults.push(`${box.parentNode.firstChild.textContent}: ${what}`);
        if ([...box.children].filter(seen).length != 1) fault("not just one form is shown");
        if (box.scrollWidth > box.clientWidth) fault("overflows");
        for (const part of [...box.querySelectorAll("text, rect, circle, td, code")].filter(seen))
            if (!within(part, part.closest("svg") ?? box)) fault(`cuts ${part.outerHTML}`);
        for (const text of [...box.querySelectorAll("text")].filter(seen)) {
            const {a, b} = text.getScreenCTM();
            if (parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b) < 8.9)
                fault(`too small: ${text.textContent}`);
        }
    }
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    return faults;
}"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    home = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(RELEASE, home)
    return home


def views(browser, report):
    page = browser.new_page()
    page.goto(report.as_uri())
    for media, width in VIEWS:
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(FAULTS) == [], (media, width)
        yield page.locator("main").inner_text()
    page.close()


def made_up(tmp_path, language, rows):
    spec = {"language": language, "strategy": "any", "seed": 0, "data": {"path": "-"}}
    spec |= {"settings": {}, "schema": {"classes": []}}
    create_run(open_store(tmp_path), "one", spec, rows, None)
    return progsmith.report("one", tmp_path / "one.html", store=tmp_path)


@pytest.mark.parametrize("run", RUNS)
def test_the_report_of_each_job_fits(browser, released, run):
    report = progsmith.report(run, released / f"{run}.html", store=released / "store")
    for text in views(browser, report):
        assert "cannot be drawn" not in text


def test_a_report_on_new_recordings_fits_and_counts_frames_once(browser, released):
    given = {"data": released / "poses", "store": released / "store"}
    for text in views(browser, progsmith.report("poses", released / "new.html", **given)):
        assert "Totals" in text and "the same, each in turn" in text


@pytest.mark.parametrize("depth", [1, 3])
def test_a_wide_tree_is_whole_and_has_its_text(browser, tmp_path, depth):
    program = 'column["invoice_items.UnitPrice"]'
    for _ in range(depth):
        program = f'where({program}, {program}, column["customers.{"Long" * 12}"])'
    search = {"search_id": 1, "round": 1, "question_id": 0, "question": "Which?"}
    rows = {
        "triplets": [search | {"round": 0, "examples": 4}],
        "searches": [search | {"pool": "solved", "program": program, "accuracy": 1.0, "tries": 1}],
    }
    for text in views(browser, made_up(tmp_path, "tables", rows)):
        assert program in text and text.count("invoice_items.UnitPrice") == 2 * 2**depth


def test_a_long_search_through_a_wide_graph_fits(browser, tmp_path):
    rounds, rule = range(1, 41), {"parent_rule": "add", "rule": "add", "weight": 1.0, "kept": True}
    nodes = [f"root/{a}:x{b}" for a in range(3) for b in ("", "/0:x", "/1:x", "/2:x")]
    rows = {
        "rounds": [{"round": at, "seconds": 1.0, "phase": "train"} for at in rounds],
        "derivations": [rule | {"round": at, "node": "root", "parent_rule": ""} for at in rounds]
        + [rule | {"round": 40, "node": node} for node in nodes],
    }
    for text in views(browser, made_up(tmp_path, "sequences", rows)):
        assert text.count("100%") == 13 and "36" in text
