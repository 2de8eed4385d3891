"""The page's server, as a browser or another program meets it."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
import sqlglot
from typer.testing import CliRunner

from progsmith.cli.main import app
from progsmith.common.cancelling import Cancellation, Cancelled
from progsmith.data.databases.opening import open_database

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture(scope="module")
def shop(make_shop, tmp_path_factory):
    return make_shop(tmp_path_factory.mktemp("page"), "csv")


@pytest.fixture(scope="module")
def address(opened, shop):
    with opened(shop.file) as printed:
        yield httpx.URL(printed)


def post(address, action, headers=None, **fields):
    return httpx.post(
        address.copy_with(path=f"/{action}"), data=fields, headers=headers, timeout=99
    )


def test_it_listens_on_loopback_alone(address):
    found = (c.laddr for c in psutil.net_connections() if c.status == psutil.CONN_LISTEN)
    assert [place.ip for place in found if place.port == address.port] == ["127.0.0.1"]


@pytest.mark.parametrize("query", [b"", b"token=", b"token=wrong", b"token=%C3%A9"])
def test_nothing_is_given_without_the_token(address, query):
    stranger = address.copy_with(query=query)
    for path in "/", "/rows.csv", "/review.xlsx":
        assert httpx.get(stranger.copy_with(path=path)).status_code == 403
    assert post(stranger, "complete", question="Ger").status_code == 403
    assert post(address, "complete", question="Ger").json() == [["Germany", "Germany"]]


@pytest.mark.parametrize(
    "headers", [{"Host": "x.example"}, {"Origin": "http://x.example"}, {"Origin": "null"}]
)
def test_other_hosts_and_origins_are_refused(address, headers):
    assert httpx.get(address, headers=headers).status_code == 403
    assert post(address, "ask", headers, question="How many rows?").status_code == 403
    assert httpx.get(address).status_code == 200


def test_it_reads_only_its_own_input(address, shop):
    (other := shop.file.with_name("other.csv")).write_text("secret\n1\n2\n")
    reply = post(address, "ask", question="How many rows are there?", input=str(other))
    assert '"figure">400<' in reply.json()["parts"][0]
    assert httpx.get(address.copy_with(path="/other.csv")).status_code == 404


def test_a_bad_request_gets_a_sentence(address):
    card = post(address, "ask", question="How many rows have an amount over 100?").json()["card"]
    for action, fields, cause in [
        ("ask", {"question": " "}, "Type a question"),
        ("keep", {"card": "999"}, "no longer held"),
        ("choose", {"card": card, "at": "9"}, "That choice is gone"),
        ("choose", {"card": card, "at": "-1"}, "not a place"),
        ("change", {"card": card, "at": 4, "choice": "many"}, "'many' is not a number"),
        ("tell_name", {"card": card, "word": "a", "meaning": "b"}, "no column is named 'b'"),
        ("remove", {"at": "0"}, "That choice is gone"),
        ("learn", {}, "No question has been taught"),
    ]:
        reply = post(address, action, **fields)
        assert (reply.status_code, cause in reply.text) == (400, True), reply.text
    assert post(address, "ask", question="a" * 2**21).status_code == 413


def test_a_missing_file_or_a_taken_port_is_named(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for words, cause in (["no.csv"], "no.csv"), ([shop.file, f"--port={port}"], f"Port {port}"):
            result = CliRunner().invoke(app, ["open", *map(str, words)], catch_exceptions=False)
            assert (result.exit_code, cause in result.stderr) == (2, True)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb", "postgres", "csv"])
def test_an_endless_query_is_stopped_in_every_engine(make_database, shop, kind):
    script = "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1)"
    source = open_database(shop.file if kind == "csv" else make_database(script, kind)).source
    cancellation = Cancellation()
    threading.Timer(0.5, cancellation.cancel).start()
    with pytest.raises(Cancelled), cancellation.watching():
        source.run(sqlglot.parse_one(ENDLESS))
    assert source.run(sqlglot.parse_one("SELECT 2")) == [(2,)]


def test_a_slow_question_is_cancelled_and_the_page_goes_on(opened, make_database):
    view = "CREATE VIEW sales AS SELECT town, amount + (SELECT n FROM wait) AS amount FROM t"
    rows = "INSERT INTO t VALUES ('Oslo', 1), ('Rome', 2)"
    file = make_database(
        f"CREATE TABLE t (town, amount); {rows}; CREATE VIEW wait AS SELECT 0 n; {view}"
    )
    with opened(file) as printed, ThreadPoolExecutor() as threads:
        address, endless = httpx.URL(printed), ENDLESS.replace("count(*)", "count(*) AS n")
        make_database(f"DROP VIEW wait; CREATE VIEW wait AS {endless}")
        slow = threads.submit(post, address, "ask", question="What is the total amount of sales?")
        while not slow.done():
            assert post(address, "complete", question="Os").json() == [["Oslo", "Oslo"]]
            post(address, "cancel")
        assert slow.result().text == "Cancelled."
        make_database("DROP VIEW wait; CREATE VIEW wait AS SELECT 0 n")
        assert post(address, "ask", question="How many sales are there?").status_code == 200
