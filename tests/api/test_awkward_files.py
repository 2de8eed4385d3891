"""Files as people save them, through `ask`."""

import json

import duckdb
import pytest

import progsmith
from progsmith.data.answers import normalise, same_answer

LEDGER = 'Item,Amount\nPay,"$900.00"\nRent,"($500.00)"\nTips,$40.50\nFood,"($80.25)"\n'
EUROS = "Item;Cost\nSofa;1.250,00 €\nTea;3,50 €\nRug;480,00 €\n"
GENES = "Gene,Chance\nAbc,1e-05\nDef,0.03\nGhi,<0.001\nJkl,2.5E-08\n"
FILED = "Firm,Filed\nAsh,31-Oct-23\nBeech,08-Dec-22\nCork,05-Feb-24\n"
CODES = "Firm,Region,Sales\nAsh,NA,10\nBeech,EU,20\nCork,NA,40\nDate,APAC,80\n"
CASES = "Sample,Status\nS1,OPEN\nS2,Closed\nS3,open\nS4,Open\nS5,closed\n"
TOTALS = (
    "Area,Shop,Revenue\nEast,Ash,10\nEast,Beech,20\nEast Total,,30\nWest,Cork,40\nWest,Date,80\n"
)
TOTALS += "West Total,,120\nGrand Total,,150\n"
FIRMS = "Firm,Staff\nShell,90\nTotal,101\nEni,33\n"
UNITS = "Part,Mass\n,kg\nBolt,2\nBeam,40\nPlate,8\n"
STOCK = "Product,Price,Stock\nItem 17,4,30\nItem 18,9,11\nItem 19,2,52\nItem 20,7,5\nItem 21,3,20\n"
VISITS = "Guest,Arrived\nAnn,2024-02-27 09:15\nBen,2024-03-01 14:40\nCem,2024-03-18 08:05\n"
VISITS += "Dee,2024-03-30 17:20\nEve,2024-04-02 11:00\n"
RECORDS = "Player,Record,Goals\nAnn,season,31\nBen,career,412\nCem,match,5\n"
LONG = "Ticket,Price\n" + "".join(f"T{7 * n % 811},{n % 40}\n" for n in range(1, 801))
SWAPPED = "Firm,Filed\nAsh,03/04/2024\nBeech,01/05/2024\nCork,04/02/2024\n"


def asked(tmp_path, text, question):
    (file := tmp_path / "table.csv").write_text(text, encoding="utf-8")
    return progsmith.ask(file, question)


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        (LEDGER, "What is the total amount?", 360.25),
        (LEDGER, "Which item has the lowest amount?", "Rent"),
        (EUROS, "What is the total cost?", 1733.5),
        (GENES, "Which gene has the lowest chance?", "Jkl"),
        (FILED, "Which firm filed earliest?", "Beech"),
        (CODES, "What is the total sales in NA?", 50),
        (CASES, "How many samples are open?", 3),
        (CASES, "How many different statuses are there?", 2),
        (TOTALS, "What is the sum of revenue?", 150),
        (FIRMS, "Which firm has the most staff?", "Total"),
        (UNITS, "How many parts are there?", 3),
        (STOCK, "What is the total price?", 25),
        (STOCK, "What is the total stock?", 118),
        (STOCK, "How many products have a stock over thirteen?", 3),
        (STOCK, "What is the stock of Item 19?", 52),
        (VISITS, "How many guests arrived in March 2024?", 3),
        (VISITS, "How many guests arrived after 2024-03-18 12:00?", 2),
        (RECORDS, "Which player has the most goals?", "Ben"),
        (LONG, "Which ticket is in the 500th row?", f"T{7 * 500 % 811}"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_plain_question_is_right(tmp_path, text, question, answer):
    assert asked(tmp_path, text, question)["answer"] == answer


def test_the_sql_runs_on_a_column_of_numbers_with_an_odd_cell(tmp_path):
    reply = asked(tmp_path, "Name,Cost\nA,47\nB,?\nC,12\nD,30\nE,9\n", "What is the maximum cost?")
    assert duckdb.sql(reply["sql"]).fetchall() == [(47,)]


def test_dates_that_could_be_swapped_give_no_sure_answer(tmp_path):
    reply = asked(tmp_path, SWAPPED, "Which firm filed earliest?")
    assert not reply["sure"] and "day or month first" in reply["doubt"]


def test_the_shared_cases_are_right(shared_data):
    wrong, files = [], sorted((shared_data.parent / "cases").glob("*/questions.jsonl"))
    for file in files:
        for row in map(json.loads, file.read_text("utf-8").splitlines()):
            given = progsmith.ask(file.with_name(row["input"]), row["question"])["answer"]
            if given is None or not same_answer(given, normalise(row["answer"])):
                wrong.append((row, given))
    assert files and wrong == []
