"""A small shop's database, to try questions on."""

import datetime
import itertools
import random
import sqlite3
from contextlib import closing
from pathlib import Path

_SCHEMA = """
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT);
    CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category TEXT, price INTEGER);
    CREATE TABLE orders (
        id INTEGER PRIMARY KEY, date DATE, customer_id INTEGER REFERENCES customers,
        product_id INTEGER REFERENCES products, quantity INTEGER, amount INTEGER, status TEXT
    );
"""
_CUSTOMERS = {
    "Germany": ["Alder Foods", "Brightware", "Corvo Trading"],
    "Japan": ["Dunmore Stores", "Elm Street Cafe"],
    "Kenya": ["Fjord Imports", "Gale Partners", "Harrow Market"],
}
_PRODUCTS = {
    "Furniture": {"Armchair": 240, "Bookcase": 130},
    "Kitchen": {"Blender": 65, "Kettle": 30, "Toaster": 45},
    "Lighting": {"Desk lamp": 25, "Lantern": 18},
}
_ORDERS, _FIRST_DAY, _DAYS = 400, datetime.date(2023, 1, 1), 731


def write_shop(path: Path) -> None:
    rng, ids = random.Random(0), itertools.count(1)
    customers = [(name, country) for country, names in _CUSTOMERS.items() for name in names]
    products = [
        (name, kind, cost) for kind, found in _PRODUCTS.items() for name, cost in found.items()
    ]
    orders = []
    for day in sorted(rng.choices(range(_DAYS), k=_ORDERS)):
        date = str(_FIRST_DAY + datetime.timedelta(day))
        customer, product = rng.randrange(len(customers)), rng.randrange(len(products))
        quantity, [status] = rng.randint(1, 9), rng.choices(["shipped", "returned"], [9, 1])
        amount = quantity * products[product][2]
        orders.append((next(ids), date, customer + 1, product + 1, quantity, amount, status))
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(_SCHEMA)
        connection.executemany("INSERT INTO customers VALUES (NULL, ?, ?)", customers)
        connection.executemany("INSERT INTO products VALUES (NULL, ?, ?, ?)", products)
        connection.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?)", orders)
