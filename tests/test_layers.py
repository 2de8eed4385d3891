import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["cli", "api", "flows", "tasks", "store", "search", "languages", "models", "common"]


def imports(layer):
    for file in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if file.name == "__main__.py":
                break
            if isinstance(node, ast.Import):
                yield from ((file, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield file, node.module.split(".")


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_down_the_layers(layer):
    for file, (package, *inner) in imports(layer):
        if package == "progsmith":
            target = inner[0] if inner and inner[0] in LAYERS else "api"
            assert LAYERS.index(target) >= LAYERS.index(layer), f"{file} imports {target}"


def test_prefect_and_duckdb_stay_in_their_layers():
    def users(package):
        return {layer for layer in LAYERS for _, name in imports(layer) if name[0] == package}

    assert users("prefect") == {"flows", "tasks"}
    assert users("duckdb") == {"store"}


def test_the_lower_layers_import_without_prefect_duckdb_or_faiss():
    modules = [
        ".".join(["progsmith", *file.relative_to(ROOT).with_suffix("").parts])
        for layer in ("search", "languages", "models")
        for file in (ROOT / layer).rglob("[a-z]*.py")
    ]
    script = (
        "import sys; sys.modules.update(prefect=None, duckdb=None, faiss=None); "
        f"import {', '.join(modules)}"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
