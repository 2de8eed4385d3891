import pytest

from progsmith.jobs.questions.languages import new_library
from progsmith.jobs.questions.settings import new_settings
from progsmith.languages.tables.language import language

MEDALS = """\
Nation,Region,Gold,Silver,Score,Date,Venue
Peru,South,3,1,3-1,4 March 2001,"Lima, Peru"
Chad,Africa,5,7,0-2,9 March 2001,"Oslo, Norway"
Fiji,South,5,2,2-2,1 May 2002,"Lima, Peru"
Mali,—,1,,1-4,2 May 2003,"Bergen, Norway"
Cuba,South,2,9,5-0,3 May 2003,"Tromsø, Norway"
Total,,16,19,,,
"""


@pytest.fixture(scope="session")
def library():
    return new_library(language, {}, new_settings(language, "graph", {}))


@pytest.fixture
def read(tmp_path):
    """Return a file, or some text, as the modules see it."""

    def table_of(source):
        if isinstance(source, str):
            (path := tmp_path / "table.csv").write_text(source, encoding="utf-8")
            source = path
        [table] = language.read_inputs(source).values()
        return table

    return table_of


@pytest.fixture
def medals(read):
    return read(MEDALS)


@pytest.fixture
def run(library):
    return lambda program, table: library.run(library.parse(program), table)
