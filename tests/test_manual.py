"""Follow the README and each tutorial as written, and compare the output that they show.

A code block with no language shows some consecutive lines of what a command in the `sh` block
before it prints. A line of `...` stands for any lines. Spacing is ignored, and so is the value of a
number with a decimal point, since weights and scores round differently on another CPU. That can
also give the mirror image of a learned `if`, so its signs and its branches' order are ignored.
"""

import contextlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from progsmith.cli.main import app

ROOT = Path(__file__).parent.parent
README = (ROOT / "README.md").read_text("utf-8")
PAGES = {path.name: path.read_text("utf-8") for path in sorted((ROOT / "docs").glob("*.md"))}
TUTORIALS = [
    name for name in PAGES if "```sh\nprogsmith generate" in PAGES[name] and name != "benchmarks.md"
]
BRANCHES = re.compile(r"then\s+(\w+(?:\[.*?\])?)\s+else\s+(\w+(?:\[.*?\])?)")


def blocks(page):
    """Return the language and the text of each code block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def texts(page, language):
    return [text for label, text in blocks(page) if label == language]


def normalised(text):
    masked = re.sub(r"([-+] ?)?\d+\.\d+(e-?\d+)?", "0.0", text)
    masked = BRANCHES.sub(lambda found: "then {} else {}".format(*sorted(found.groups())), masked)
    return [" ".join(line.split()) for line in masked.splitlines() if line.strip()]


def is_excerpt(shown, printed):
    lines = (r"(.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in normalised(shown))
    return bool(re.search("(?m)^" + "".join(lines), "\n".join([*normalised(printed), ""])))


def run(line):
    program, *words = shlex.split(line, comments=True)
    assert program == "progsmith"
    if words[0] in ("learn", "resume"):
        words.append("--workers=1")  # This changes no result.
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}: {result.stderr}"
    assert result.stdout.strip()
    return result.stdout


def follow(page, printed):
    """`printed` keeps the output of each command, so that none runs twice in a folder."""
    latest = []
    for language, text in blocks(page):
        if language == "sh":
            for line in text.splitlines():
                printed[line] = printed.get(line) or run(line)
            latest = [printed[line] for line in text.splitlines()]
        elif not language:
            assert any(is_excerpt(text, output) for output in latest), "\n".join([text, *latest])


@pytest.fixture
def folder(tmp_path, prefect_url):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with contextlib.chdir(tmp_path):
        yield tmp_path


@pytest.mark.parametrize("name", TUTORIALS)
def test_a_tutorial_prints_what_it_shows(folder, name):
    page, printed = PAGES[name], {}
    assert texts(page, ""), "A tutorial shows what it prints."
    if saved := re.search(r"Save this as `(.+?)`.*?```\w+\n(.*?)```", page, re.DOTALL):
        Path(saved[1]).write_text(saved[2], encoding="utf-8")
    follow(page, printed)
    for source in texts(page, "python") if name == "languages.md" else []:
        exec(source, {})


def test_the_readme_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "examples", tmp_path / "examples").parent)
    assert texts(README, "")
    follow(README, {})


def test_the_readmes_table_agrees_with_the_tutorials():
    """A demo generates data and learns from it, as its tutorial does, so it is not run again."""
    rows = re.findall(r"^\|(.*)\|(.*)\| `progsmith demo ?(\S*)` \|$", README, re.MULTILINE)
    assert len(rows) >= 7
    linked = set()
    for brought, result, language in rows:
        names = re.findall(r"docs/(\w+\.md)", brought)
        linked.update(names)
        pages = "".join(PAGES[name] for name in names)
        assert f"progsmith generate {Path(language).name} " in pages
        assert "/" not in language or (ROOT / language).is_file()
        for program in re.findall(r"`(.+?)`", result):
            assert program in "".join(texts(pages, ""))
    assert linked == set(TUTORIALS)


def test_no_page_shows_a_session_that_is_not_run():
    assert [name for name, page in PAGES.items() if "\n$ progsmith" in page] == []


def test_output_that_was_not_printed_is_noticed():
    printed = "answer   2\nprogram  count(filter_shape[cube](scene))\n\nconfidence  91.5%\n"
    assert is_excerpt("answer 2\n...\nconfidence 88.0%\n", printed)
    for shown in (
        "program count(filter_shape[brick](scene))",
        "answer 3",
        "answer 2\nconfidence 1.0%",
    ):
        assert not is_excerpt(shown, printed)


def prose(page):
    return re.sub(r"```.*?```|`.*?`", "code", page, flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for path in *ROOT.glob("*.md"), *(ROOT / "docs" / name for name in PAGES):
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(path.read_text("utf-8"))):
            name, _, anchor = link.partition("#")
            target = path.parent / (name or path.name)
            if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
                broken.append(f"{path.name}: {link}")
    assert broken == []
