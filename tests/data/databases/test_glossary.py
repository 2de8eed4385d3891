import re
from pathlib import Path

import pyarrow as pa
import pytest

from progsmith.common.errors import InputError
from progsmith.data.databases.database import Field, Formula
from progsmith.data.databases.opening import open_database

SHOP = """
    CREATE TABLE customers AS SELECT 1 AS id, 'Ada' AS name;
    CREATE TABLE products AS SELECT 1 AS id, 2.5 AS price, 1 AS "unit cost";
    CREATE TABLE orders AS
        SELECT 1 AS buyer, 1 AS product_id, 3 AS qty, 0.1 AS discount, 'S' AS status;
    CREATE TABLE staff AS SELECT 9 AS wage;
"""
MANUAL = (Path(__file__).parents[3] / "docs" / "databases.md").read_text("utf-8")


def test_the_manuals_glossary_is_read(make_database, tmp_path):
    [glossary] = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    (tmp_path / "shop.progsmith.toml").write_text(glossary)
    database = open_database(make_database(SHOP))
    assert ("orders", ("buyer",), "customers", ("id",), True, True) in database.links
    assert database.glossary.names == {
        ("customers", ""): ["clients"],
        ("orders", "qty"): ["quantity", "units"],
    }
    assert database.glossary.codes == {("orders", "status"): {"S": "shipped", "R": "returned"}}
    qty, discount = (Field("orders", name, "numbers") for name in ("qty", "discount"))
    price, cost = (Field("products", name, "numbers") for name in ("price", "unit cost"))
    revenue = Formula("*", Formula("*", qty, price), Formula("-", 1, discount))
    profit = Formula("-", revenue, Formula("*", qty, cost))
    assert database.glossary.measures == {"revenue": revenue, "profit": profit}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[mesures]", "Did you mean 'measures'"),
        ("links = 3", r"as a section: \[links\]"),
        ("[links\n", "not valid TOML"),
        ('[links]\norders.buyr = "customers.id"', r"\[links\] orders.buyr: .* mean 'orders.buyer'"),
        ('[links]\nbuyer = "id"', "which 'id'. Write customers.id or products.id"),
        ('[links]\n"buyer, qty" = "customers.id"', "as many other columns"),
        ("[names]\norders = 1", "expected other names"),
        ('[names]\ncustomer = "client"', "Did you mean 'customers'"),
        ('[codes]\nstatus = "shipped"', "what each code means"),
        ('[measures]\na = "qty * prise"', "Did you mean 'price'"),
        ('[measures]\na = "qty *"', "is not a formula"),
        ('[measures]\na = "sum(qty)"', "only columns, measures, numbers"),
        ('[measures]\na = "qty; DROP TABLE orders"', "measure"),
        ('[measures]\na = "b"\nb = "a + 1"', "by way of itself"),
        ('[measures]\na = "qty * status"', "holds no numbers"),
        ('[measures]\na = "qty * wage"', "nothing links 'staff' to 'orders'"),
        ('[measures]\na = "1 + 2"', "needs a column"),
        (f'[measures]\na = "{"qty + " * 200} 1"', "more than the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_is_named_with_its_place(make_database, tmp_path, text, message):
    (tmp_path / "shop.progsmith.toml").write_text(text)
    with pytest.raises(InputError, match=f"shop.progsmith.toml.*{message}"):
        open_database(make_database(SHOP))


def test_a_folder_a_url_and_frames_each_have_a_glossary(make_database, tmp_path):
    url = make_database(SHOP, "postgres")
    (tmp_path / "orders.csv").write_text("qty\n3\n")
    for name in "progsmith.toml", f"{url.rpartition('/')[2]}.progsmith.toml":
        (tmp_path / name).write_text('[names]\nQTY = "units"')
    frames = {"orders": pa.table({"qty": [3]}), "glossary": tmp_path / "progsmith.toml"}
    for where in tmp_path, url, frames:
        names = open_database(where, folder=tmp_path).glossary.names
        assert names == {("orders", "qty"): ["units"]}
