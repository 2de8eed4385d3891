"""Follow-ups, with the built-in run."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

import progsmith
from progsmith.cli.main import app
from progsmith.data.review import read_review

JOINED = "FROM orders JOIN customers c ON c.id = customer_id"
IN_2024, BY_CUSTOMER = "What was the total amount in 2024?", "total amount by customer name"
TOTAL = f"SELECT sum(amount) {JOINED}"


def rows_of(file, sql):
    with closing(sqlite3.connect(file)) as connection:
        return [pytest.approx([*row]) for row in connection.execute(sql)]


@pytest.mark.parametrize(
    ("lines", "sql"),
    [
        ([IN_2024, "and in 2023?"], f"{TOTAL} WHERE date < '2024-'"),
        (
            [IN_2024, "only Germany", "Japan?"],
            f"{TOTAL} WHERE date > '2024-' AND country = 'Japan'",
        ),
        (
            [IN_2024, "by month"],
            "SELECT substr(date, 1, 7), sum(amount) FROM orders WHERE date > '2024-' GROUP BY 1",
        ),
        (
            [BY_CUSTOMER, "as a share"],
            f"SELECT name, 1.0 * sum(amount) / ({TOTAL}) {JOINED} GROUP BY 1",
        ),
        (
            [BY_CUSTOMER, "the top 3"],
            f"SELECT name, sum(amount) {JOINED} GROUP BY 1 ORDER BY 2 DESC LIMIT 3",
        ),
        ([IN_2024, "How many products are there?"], "SELECT count(*) FROM products"),
        ([IN_2024, "average quantity"], "SELECT avg(quantity) FROM orders"),
        ([IN_2024, "... average amount"], "SELECT avg(amount) FROM orders WHERE date > '2024-'"),
    ],
)
def test_a_follow_up_changes_the_last_program_and_a_question_does_not(shop, lines, sql):
    reply = None
    for line in lines:
        reply = progsmith.ask(shop, line, after=reply)
    assert reply.rows == rows_of(shop, sql)


def test_the_reading_is_the_whole_question_and_it_is_no_surer_than_the_last(shop):
    before = progsmith.ask(shop, IN_2024) | {"confidence": 0.3}
    reply = progsmith.ask(shop, "only Kenya", after=before)
    assert all(part in reply["reading"] for part in ("sum of orders' amount", "2024", "Kenya"))
    assert (reply["follow_up"], reply["confidence"], reply["sure"]) == ("only Kenya", 0.3, False)


def test_a_value_that_the_data_lacks_is_not_passed_over(shop):
    reply = progsmith.ask(shop, "only Portugal", after=progsmith.ask(shop, IN_2024))
    assert not reply["sure"] and reply["unknown_words"] == ["Portugal"]


def test_a_follow_up_is_taught_only_after_its_own_question(shop):
    before, odd = progsmith.ask(shop, IN_2024), 'count(table["products"])'
    progsmith.teach(shop, progsmith.ask(shop, "by month", after=before)["question"], program=odd)
    assert progsmith.ask(shop, "by month", after=before)["program"] == odd
    assert progsmith.ask(shop, "by month", after=progsmith.ask(shop, BY_CUSTOMER))["program"] != odd
    assert progsmith.ask(shop, "by month")["program"] != odd


def test_the_prompt_follows_up_a_corrected_answer_and_keeps_it(shop):
    [returned] = rows_of(shop, "SELECT count(*) FROM orders WHERE status = 'returned'")
    lines = ["How many orders came back?", f"= {returned.expected[0]}", "by year", "keep"]
    result = CliRunner().invoke(app, ["ask", str(shop), "--json"], "\n".join(lines))
    reply = json.loads(result.stdout.split("\n\n")[2])
    by_year = "SELECT 0 + substr(date, 1, 4), count(*) FROM orders WHERE status = 'returned'"
    assert reply["answer"] == rows_of(shop, f"{by_year} GROUP BY 1")
    assert read_review(Path("shop.review.toml")).items == [(reply["reading"], reply["program"])]
