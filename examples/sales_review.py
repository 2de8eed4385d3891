"""Make a quarter's sales review from a sheet of orders, and run it again on the next quarter's.

python examples/sales_review.py FOLDER
"""

import datetime
import random
import sys
from pathlib import Path

from openpyxl import Workbook

import progsmith

PRICES = {"Furniture": 240.0, "Kitchen": 64.5, "Lighting": 24.9, "Textiles": 38.25}
TRADES = ["Foods", "Stores", "Trading"]
CUSTOMERS = [f"{name} {trade}" for name in ("Alder", "Corvo", "Elm", "Fjord") for trade in TRADES]


def write_orders(file: Path, last_day: datetime.date) -> Path:
    """A later file has the same orders, and more."""
    rng, book, day = random.Random(0), Workbook(), datetime.date(2025, 1, 1)
    book.active.append(["Date", "Customer", "Category", "Quantity", "Price"])
    while day <= last_day:
        for category in rng.choices([*PRICES], k=rng.randint(1, 4)):
            order = rng.choice(CUSTOMERS), category, rng.randint(1, 9), PRICES[category]
            book.active.append([day, *order])
        day += datetime.timedelta(1)
    book.save(file)
    return file


def make_review(orders: Path) -> str:
    """Ask and keep, as one would in `progsmith open`."""
    orders.with_suffix(".progsmith.toml").write_text('[measures]\nrevenue = "Quantity * Price"\n')
    by_quarter = progsmith.ask(orders, "What is the total revenue by quarter?")
    by_customer = progsmith.ask(orders, "What is the total revenue by customer?")
    replies = {
        "Revenue by quarter": by_quarter,
        "Revenue by category": progsmith.ask(orders, "by category instead", after=by_quarter),
        "Growth on the quarter before": progsmith.ask(orders, "as growth", after=by_quarter),
        "Top five customers": progsmith.ask(orders, "the top 5", after=by_customer),
    }
    for title, reply in replies.items():
        kept = progsmith.keep(orders, reply, title)
        print(f"{title}: {reply['reading']}")
    return kept["wrote"]


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    review = make_review(write_orders(folder / "orders.xlsx", datetime.date(2025, 9, 30)))
    print(progsmith.review(review, folder / "review-q3.html")["wrote"])
    later = write_orders(folder / "orders-q4.xlsx", datetime.date(2025, 12, 31))
    print(progsmith.review(review, folder / "review-q4.xlsx", input=later)["wrote"])
