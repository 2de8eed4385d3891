"""Follow the README and each tutorial in an empty folder. That of poses is in test_behaviours."""

import contextlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from progsmith.cli.main import app

ROOT = Path(__file__).parent.parent
SMALL_NETWORK = "--set=predictor.width=16 --set=validation.size=10 --set=neighbour.enabled=false"
SMALL_QUESTIONS = f"{SMALL_NETWORK} --set=pools.batch=16 --set=graph.steps=2"
SMALL_GRAPH = "--set=graph.attempts=1 --set=graph.epochs=2 --set=graph.max_looks=1"
SMALL_ENCODER = "--set=predictor.encoder=sentence-transformers/all-MiniLM-L6-v2"
BUDGETS = {
    "scenes": (60, SMALL_QUESTIONS),
    "charts": (30, f"{SMALL_QUESTIONS} --set=enumeration.size=0"),
    "arithmetic": (20, f"{SMALL_QUESTIONS} {SMALL_ENCODER}"),
    "sequences": (100, f"{SMALL_GRAPH} --set=program.depth=2"),
    "poses": (2000, f"{SMALL_GRAPH} --set=program.depth=2 --set=program.refinements=0"),
    "circuits": (2, "--set=batch=2"),
    "table.py": (40, SMALL_QUESTIONS),
    "formula.py": (100, f"{SMALL_GRAPH} --set=program.refinements=1"),
}
"""For each language: the size of its sample data, and the settings of a short search."""


def run(*words):
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert result.exit_code == 0, f"{shlex.join(words)}: {result.stderr}"
    assert result.stdout.strip()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def folder(tmp_path, prefect_url):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for example in (ROOT / "examples").glob("*.py"):
        shutil.copy(example, tmp_path)
    with contextlib.chdir(tmp_path):
        yield tmp_path


@pytest.mark.parametrize(
    "page",
    ["README", "scenes", "charts", "arithmetic", "sequences", "circuits", "languages", "formulas"],
)
def test_every_command_of_a_tutorial_works(folder, page):
    page = "README.md" if page == "README" else f"docs/{page}.md"
    lines = "".join(blocks(page, "sh")).splitlines()
    assert len(lines) >= 3
    for _, command, *words in map(shlex.split, lines):
        if command == "generate":
            size, settings = BUDGETS[words[0]]
            words.append(f"--size={size}")
        elif command == "learn":
            words += ["--workers=1", *settings.split()]
        run(command, *words)
    for source in blocks(page, "python") if page == "docs/languages.md" else []:
        exec(source, {})


def test_every_demo_in_the_readme_works(folder, monkeypatch):
    demos = re.findall(r"`progsmith demo (\S+)`", (ROOT / "README.md").read_text("utf-8"))
    assert len(demos) >= 6
    for language in demos:
        size, settings = BUDGETS[Path(language).name]
        run("demo", language, f"--size={size}", *settings.split())
