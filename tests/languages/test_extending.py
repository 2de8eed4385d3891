import pytest

import progsmith
from progsmith.jobs.questions.languages import new_library, question_language
from progsmith.jobs.questions.settings import new_settings
from progsmith.jobs.registry import adopt
from progsmith.languages.dataset import read_data

ADDED = {
    "tables": """
Rows, Table = NewType("Rows", int), NewType("Table", object)

@language.module
def added(table: Table, rows: Rows) -> int:
    return 7 * (len(table.positions(rows)) > 0)
""",
    "scenes": """
Objects = NewType("objects", frozenset)

@language.module
def added(objects: Objects) -> int:
    return 7 * bool(objects)
""",
    "arithmetic": """
@language.module
def added(a: float) -> float:
    return 7 * a
""",
}


@pytest.mark.parametrize(
    ("base", "leaf"), [("tables", "all"), ("scenes", "scene"), ("arithmetic", "one")]
)
def test_a_module_can_be_added_to_a_built_in_language(tmp_path, base, leaf):
    start = "from typing import NewType\nimport progsmith\n"
    start += f"language = progsmith.Language.extend('{base}', name='more-{base}')\n"
    (file := tmp_path / f"more_{base}.py").write_text(start + ADDED[base])
    progsmith.generate(file, data := tmp_path / "data", size=12)
    found = progsmith.check(data, language=file)
    built_in = progsmith.check(data)
    assert (found["modules"], found["warnings"]) == (built_in["modules"] + 1, built_in["warnings"])
    progsmith.check_language(file, data)

    language = question_language(adopt(file))
    inputs = read_data(language, data, need_answers=True).inputs
    schema, item = language.find_schema(inputs, {}), next(iter(inputs.values()))
    library = new_library(language, schema, new_settings(language, "graph", {}))
    steps = library.trace(program := library.parse(f"added({leaf})"), item)
    assert steps[-1].value == 7 and not library.mismatches(program)
    if base == "tables":
        fields = language.explain(steps, item)
        assert fields["sql"] is None and "'added'" in fields["no_sql"]


def test_only_some_languages_can_be_extended():
    with pytest.raises(progsmith.InputError, match="tables"):
        progsmith.Language.extend("table", name="mine")
