import pytest

from progsmith.data.answers import plain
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

SHOP = """
CREATE TABLE regions (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT, boss INTEGER REFERENCES staff, pay REAL);
CREATE TABLE customers (
    id INTEGER PRIMARY KEY, name TEXT, region INTEGER REFERENCES regions, age INTEGER, tier TEXT
);
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers, placed DATE, amount REAL,
    seller INTEGER REFERENCES staff, packer INTEGER REFERENCES staff
);
CREATE TABLE payments (
    customer INTEGER REFERENCES customers, "group" TEXT, paid REAL, at TIMESTAMP
);
INSERT INTO regions VALUES (1, 'North'), (2, 'South'), (3, 'West');
INSERT INTO staff VALUES (1, 'Ada', NULL, 64), (2, 'Bo', 1, 32), (3, 'Cy', 1, 32), (4, 'Di', 2, 8);
INSERT INTO customers VALUES
    (1, 'Ann', 1, 30, 'gold'), (2, 'Ben', 1, 50, 'plain'), (3, 'O''Neil', 2, 41, 'gold'),
    (4, 'Dee', 2, NULL, NULL), (5, 'Eve', NULL, 23, '50%');
INSERT INTO orders VALUES
    (1, 1, '2024-03-05', 10, 2, 4), (2, 1, '2023-12-31', 20, 2, 3), (3, 2, '2024-04-01', 40, 3, 4),
    (4, 3, '2024-03-31', 20, 2, NULL), (5, 1, '2023-02-10', 5.5, 3, 4),
    (6, 3, '2024-01-15', NULL, 4, 2);
INSERT INTO payments VALUES
    (1, 'card', 8, '2024-03-06 09:30:00'), (1, 'cash', 8, '2024-03-06 18:00:00'),
    (2, 'card', 40, '2024-04-02 12:00:00'), (4, 'card', 1, '2023-07-01 06:00:00');
"""


@pytest.fixture
def shop(make_database):
    """Makes the shop in a kind of database, and returns it as an input, and where it is."""
    return lambda kind="sqlite": (read_input(where := make_database(SHOP, kind)), where)


def read_input(where):
    [found] = language.read_inputs(where).values()
    return found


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
        return read_input(source)

    return table_of


@pytest.fixture
def medals(read):
    return read(MEDALS)


@pytest.fixture
def run(library):
    return lambda program, table: plain(library.run(library.parse(program), table))
