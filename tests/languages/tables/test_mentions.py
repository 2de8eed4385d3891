import pytest

from progsmith.languages.mentions import Question
from progsmith.languages.tables.linking.mentions import mentions_of
from progsmith.languages.tables.periods import periods_in


def mentioned(data, text, leaf):
    """Return each choice that has words, with those."""
    question = Question(text)
    found = mentions_of(data, question).get(leaf, ())
    return {
        m.choice: " ".join(question.words[at] for at in sorted(m.words)) for m in found if m.words
    }


@pytest.mark.parametrize(
    ("question", "numbers"),
    [
        ("Who came second, with thirteen or 1,500?", [1500, 2, 13]),
        ("Over Sixty-five, under -9, or two million?", [-9, 65, 2_000_000]),
        ("Half a million, $390+ million, or 5 in billion rials?", [390e6, 5, 500_000]),
    ],
)
def test_the_numbers_in_a_question(medals, question, numbers):
    assert [*mentioned(medals, question, "number")] == numbers


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("Sales in March 2024, and since 2020", ["2024-03", "2020"]),
        ("Q1 2024 against the third quarter of 2023", ["2024-Q1", "2023-Q3"]),
        ("on 4 March 2024 at 2:30 pm or 5 April", ["2024-03-04T14:30", "--04-05"]),
        ("on 3/4/2024 or 25/4/2024", ["3/4/2024", "2024-04-25"]),
        ("last year, or the past 30 days", ["last year", "last 30 days"]),
        ("after 14:30 on Mondays in June", ["-T14:30", "--06", "Monday"]),
    ],
)
def test_the_periods_in_a_question(text, periods):
    assert [written for written, *_ in periods_in(text)] == periods


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("UnitPrice", "unit price"),
        ("cust_nm", "customer name"),
        ("clubname", "club name"),
        ("Fname", "first name"),
        ("DOB", "date of birth"),
        ("qty", "quantity"),
    ],
)
def test_a_name_is_found_however_it_is_abbreviated(read, header, words):
    data = read(f"{header},Age\nx,1\ny,2\n")
    assert mentioned(data, f"Show the average {words}", "column") == {header: words}


def test_a_question_finds_its_few_tables_among_200(make_database, read):
    script = "".join(
        f"CREATE TABLE ledger_{at} (id INTEGER PRIMARY KEY, name, amount); "
        f"INSERT INTO ledger_{at} VALUES (1, 'Item {at}', 5);"
        for at in range(199)
    )
    script += (
        "CREATE TABLE ships (name, crew); INSERT INTO ships VALUES ('Fulmar', 9), ('Tern', 4);"
    )
    found = mentions_of(read(make_database(script)), Question("Name the ships with a crew of 9"))
    assert max(found["table"], key=lambda mention: mention.promise).choice == "ships"
    best = sorted(found["column"], key=lambda mention: -mention.promise)[:2]
    assert {mention.choice for mention in best} == {"ships.name", "ships.crew"}
    assert len(found["column"]) < 50


GLOSSARY = """
names = { Qty = "units" }
codes = { St = { C = "cancelled" } }
measures = { revenue = "Qty * Price" }
"""


def test_the_glossary_gives_names_codes_and_measures(tmp_path, read, run):
    (tmp_path / "table.progsmith.toml").write_text(GLOSSARY)
    data = read("Item,Qty,Price,St\nLamp,2,10,C\nDesk,1,80,O\nMug,3,5,C\n")
    question = "What is the revenue, and how many units were cancelled?"
    assert mentioned(data, question, "measure") == {"revenue": "revenue"}
    assert mentioned(data, question, "numbers") == {"Qty": "units"}
    assert mentioned(data, question, "where") == {("St", "C"): "cancelled"}
    assert run('sum(measure["revenue"], where["St", "C"])', data) == 35
