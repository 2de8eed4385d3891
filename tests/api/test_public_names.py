import ast
import importlib
from pathlib import Path

import progsmith


def test_type_checkers_see_the_same_names_as_python():
    nodes = ast.walk(ast.parse(Path(progsmith.__file__).read_text("utf-8")))
    typed = {
        alias.asname: getattr(importlib.import_module(node.module), alias.name)
        for node in nodes
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert typed == {name: getattr(progsmith, name) for name in dir(progsmith)}
