import re
from pathlib import Path

import progsmith
from progsmith.common.settings import flatten
from progsmith.jobs.formulas.settings import FormulaSettings
from progsmith.jobs.registry import all_jobs
from progsmith.jobs.series.poses.settings import PoseSettings
from progsmith.jobs.series.sequences.settings import SequenceSettings
from progsmith.search.circuits.settings import CircuitSettings
from progsmith.search.questions.settings import QuestionSettings

DOCS = Path(__file__).parent.parent / "docs"
JOBS = QuestionSettings(), SequenceSettings(), CircuitSettings(), PoseSettings(), FormulaSettings()


def page(name):
    return (DOCS / name).read_text(encoding="utf-8")


def test_every_setting_is_listed_with_its_default():
    listed = (page("settings.md") + page("tuning.md")).lower()
    for name, value in (item for settings in JOBS for item in flatten(settings).items()):
        default = "empty" if value == "" else f"`{value}`"
        assert (
            f"| `{name}` | {default} |".lower() in listed or f"`{name}={value}`".lower() in listed
        )


def test_no_page_names_a_setting_that_does_not_exist():
    known = {name for settings in JOBS for name in flatten(settings)}
    known |= {"language.modules", "language.annotations"}  # The options of charts.
    groups = "|".join({name.partition(".")[0] for name in known if "." in name} - {"language"})
    for path in set(DOCS.glob("*.md")) - {DOCS / "sql.md"}:  # Its columns are dotted too.
        named = re.findall(rf"(?:`|--set )((?:{groups})\.\w+)[`=]", page(path.name))
        files = {name for name in named if name.endswith((".py", ".npy", ".md", ".csv"))}
        assert {*named} - files <= known, path.name


def test_the_first_page_has_the_jobs_main_settings_and_no_others():
    shown = re.findall(r"^\| `([\w.]+)` \|", page("settings.md"), re.MULTILINE)
    assert set(shown) == {name for job in all_jobs().values() for name in job.main_settings}


def test_every_column_is_listed_under_its_view(tmp_path):
    lines = page("sql.md").splitlines()
    for view in progsmith.sql("SHOW ALL TABLES", store=tmp_path):
        line = next(line for line in lines if line.startswith(f"| `{view['name']}` |"))
        assert {"run", *re.findall(r"`(\w+)`", line)} >= set(view["column_names"])


def test_the_worked_queries_find_rows(learned, check_worked_queries):
    check_worked_queries("Any run", learned)
    check_worked_queries("Questions", learned)
    # The tests of their flows run the other two.
    headings = re.findall(r"^## (.*)", page("queries.md"), re.MULTILINE)
    assert headings == ["Any run", "Questions", "Sequence classifiers", "Circuits"]
