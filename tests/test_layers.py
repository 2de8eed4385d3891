"""The rules of docs/architecture.md that a reading of the source can check."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import progsmith
from progsmith.jobs.questions.languages import question_language
from progsmith.jobs.registry import all_jobs, built_in

ROOT = Path(__file__).parent.parent
LAYERS = ["cli", "api", "page", "jobs", "report", "flows", "tasks", "store"]
LAYERS += ["search", "languages", "data", "models", "common"]
PACKAGES = {"api": "progsmith", "page": "progsmith._page", "report": "progsmith._report"}


def module_name(file):
    layer, *inner = file.relative_to(ROOT).with_suffix("").parts
    return ".".join([PACKAGES.get(layer, f"progsmith.{layer}"), *inner]).removesuffix(".__init__")


FILES = {module_name(file): file for layer in LAYERS for file in (ROOT / layer).rglob("*.py")}
del FILES["progsmith.__main__"]
TREES = {name: ast.parse(file.read_text("utf-8")) for name, file in FILES.items()}


def layer_of(module):
    return FILES[module].relative_to(ROOT).parts[0]


def imports(module):
    """Those inside functions and those only for types count too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in FILES else node.module for name in inner)


def inner_imports(module):
    return {name for name in imports(module) if name in FILES}


def test_imports_run_down_the_layers():
    upward = [
        (module, target)
        for module in FILES
        for target in inner_imports(module)
        if LAYERS.index(layer_of(target)) < LAYERS.index(layer_of(module))
    ]
    assert upward == []


def test_imports_have_no_circles():
    order = graphlib.TopologicalSorter({module: inner_imports(module) for module in FILES})
    assert set(order.static_order()) == set(FILES)


def test_prefect_and_duckdb_stay_in_their_layers():
    def users(package):
        return {layer_of(m) for m in FILES for name in imports(m) if name.split(".")[0] == package}

    assert users("prefect") == {"flows", "tasks"}
    assert users("duckdb") == {"store", "data"}


def test_only_the_public_names_and_the_migration_reach_into_a_job():
    for job in all_jobs():
        inside = f"progsmith.jobs.{job}."
        reaching = {m for m in FILES if any(name.startswith(inside) for name in inner_imports(m))}
        assert reaching
        outside = {module for module in reaching if not module.startswith(inside)}
        assert outside <= {"progsmith", "progsmith.jobs.migration"}


@pytest.mark.parametrize("layer", ["store", "report", "tasks", "search"])
def test_the_shared_layers_name_no_language(layer):
    names = {*built_in(), "yes"} - {"circuits"} if layer != "store" else {*built_in(), *all_jobs()}
    texts = [
        node.value
        for module in FILES
        if layer_of(module) == layer
        for node in ast.walk(TREES[module])
        if isinstance(node, ast.Constant)
    ]
    assert texts and not names.intersection(texts)


def test_no_type_check_chooses_between_jobs_or_languages():
    kinds = r"Job|\w+Job|\w*Run|Language|DifferentiableLanguage|Scenes|Charts"
    choice = re.compile(rf"isinstance\([^()]*, ({kinds})\)|(has|get)attr\((job|language|run)\b")
    assert [name for name, file in FILES.items() if choice.search(file.read_text("utf-8"))] == []


@pytest.mark.parametrize("name", [entry.name for entry in all_jobs()["questions"].languages])
def test_a_built_in_language_uses_only_what_a_users_can(name):
    language, plain = question_language(name), progsmith.Language("plain", input=str)
    assert {*dir(language)} ^ {*dir(plain)} <= {"__slotnames__"}  # Pickling notes that one.
    private = {member for member in dir(plain) if re.match("_[^_]", member)}
    assert not private & vars(type(language)).keys() or type(language) is progsmith.Language
    nodes = ast.walk(TREES[f"progsmith.languages.{name}.language"])
    assert not private & {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def test_the_lower_layers_import_without_prefect_duckdb_or_faiss():
    modules = [
        module for module in FILES if LAYERS.index(layer_of(module)) >= LAYERS.index("search")
    ]
    script = (
        "import sys; sys.modules.update(prefect=None, duckdb=None, faiss=None); "
        f"import {', '.join(modules)}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_listing_the_jobs_loads_nothing_heavy():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'pyarrow', 'prefect', 'duckdb'])); "
        "from progsmith.jobs.registry import open_store; assert open_store(None).catalog.views"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
