"""A review, run again on new data."""

import datetime
import runpy
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import load_workbook

import progsmith
from progsmith.data.review import Kept

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "sales_review.py"))
BY_TOWN = 'per(column["town"], sum(numbers["sales"], all), all)'


def write_review(*programs, top='input = "q1.csv"'):
    items = (f"[[item]]\ntitle = 'No. {at}'\nprogram = '{p}'" for at, p in enumerate(programs, 1))
    Path("q1.review.toml").write_text("\n".join([top, *items]), "utf-8")
    return "q1.review.toml"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("q1.csv").write_text("town,sales,price\nOslo,1,2\nRome,2,3\nRome,4,5\n")


def tables_of(file):
    """The rows below each sheet's heading and header."""
    for sheet in load_workbook(file).worksheets[1:]:
        rows = [*sheet.values]
        yield rows[[any(row) for row in rows].index(False) + 2 :]


def test_the_sales_review_has_plain_sqls_figures_on_the_next_quarters_file():
    review = EXAMPLE["make_review"](
        EXAMPLE["write_orders"](Path("orders.xlsx"), datetime.date(2025, 9, 30))
    )
    later = EXAMPLE["write_orders"](Path("next.xlsx"), datetime.date(2025, 12, 31))
    script = "import sys; sys.modules.update(numba=None, tokenizers=None, torch=None); "
    script += "import progsmith.cli.entry as entry; entry.main()"
    words = "review", review, "--input", later, "--out", "out.xlsx"
    subprocess.run([sys.executable, "-c", script, *words], check=True)

    connection, orders = sqlite3.connect(":memory:"), [*load_workbook(later).active.values][1:]
    connection.execute("CREATE TABLE orders (quarter, customer, category, revenue)")
    for day, customer, category, quantity, price in orders:
        row = f"{day.year}-Q{(day.month + 2) // 3}", customer, category, quantity * price
        connection.execute("INSERT INTO orders VALUES (?, ?, ?, ?)", row)
    growth = "sum(revenue) / lag(sum(revenue)) OVER (ORDER BY quarter) - 1"
    queries = [
        "SELECT quarter, sum(revenue) FROM orders GROUP BY 1",
        "SELECT category, sum(revenue) FROM orders GROUP BY 1",
        f"SELECT quarter, {growth} FROM orders GROUP BY 1",
        "SELECT customer, sum(revenue) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
    ]
    for rows, sql in zip(tables_of("out.xlsx"), queries, strict=True):
        assert rows == [pytest.approx(row) for row in connection.execute(sql)]
        assert len(rows) in (4, 5)


def test_an_item_whose_column_or_value_is_gone_says_so_and_the_rest_run():
    Path("q1.progsmith.toml").write_text('[measures]\nworth = "sales * price"\ntwice = "sales * 2"')
    review = write_review(
        'sum(numbers["price"], all)',
        'count(or(where["town", "Oslo"], where["town", "Rome"]))',
        'sum(measure["worth"], all)',
        "cout(all)",
        'sum(measure["twice"], all)',
    )
    Path("q2.csv").write_text("town,sales,prices\nOsloe,10,2\nRome,20,3\n")
    done = progsmith.review(review, "out.html", input="q2.csv")
    causes = ["no column 'price'", "no row has 'Oslo'", "no column is named 'price'", "'cout'"]
    page = Path("out.html").read_text("utf-8")
    for item, cause in zip(done["items"], causes, strict=False):
        assert item["answer"] is None and cause in item["reason"] and cause in page
    assert (done["unanswered"], done["items"][-1]["answer"]) == (4, 60)
    progsmith.review(review, "out.xlsx", input="q2.csv")
    assert "no row has 'Oslo'" in load_workbook("out.xlsx").worksheets[2]["A2"].value
    assert [i["answer"] for i in progsmith.review(review, "out.html")["items"]] == [
        10,
        3,
        28,
        None,
        14,
    ]


def test_headers_and_values_may_change_their_letter_case():
    review = write_review('sum(numbers["sales"], where["town", "Rome"])')
    Path("q2.csv").write_text("TOWN,Sales\nOSLO,10\nROME,20\nROME,5\n")
    assert progsmith.review(review, "out.html", input="q2.csv")["items"][0]["answer"] == 25


def test_cells_and_titles_stay_text():
    Path("q1.csv").write_text("town,sales\n=1+1,1\n<b>x\x07,2\n@a,3\n")
    review = write_review(BY_TOWN, top='title = "=2+2 <i>"\ninput = "q1.csv"')
    progsmith.review(review, "out.xlsx")
    cells = [cell for sheet in load_workbook("out.xlsx") for row in sheet for cell in row]
    assert {"=1+1", "=2+2 <i>", "@a"} <= {cell.value for cell in cells if cell.data_type == "s"}
    assert {cell.data_type for cell in cells} == {"s", "n"}
    progsmith.review(review, "out.html")
    page = Path("out.html").read_text("utf-8")
    assert "&lt;b&gt;x" in page and "<b>" not in page and "<i>" not in page


@pytest.mark.parametrize(
    ("text", "out", "cause"),
    [
        ("", "out.html", r"no \[\[item\]\]"),
        ("[[item]]\ntitle = 'a'", "out.html", "item 1: it has no 'program'"),
        ("[[item]]\nprogam = 'a'", "out.html", "Did you mean 'program'"),
        ("[[item]]\nprogram = 'count(all)'", "out.html", "Give --input"),
        ("item = 3", "out.html", r"under \[\[item\]\]"),
        ("", "out.pdf", ".xlsx or .html"),
        ("input = 'data.xlsx'", "data.xlsx", "part of the data"),
        ("input = '.'", "new.xlsx", "part of the data"),
    ],
)
def test_a_bad_review_is_refused_and_nothing_is_lost(text, out, cause):
    Path("data.xlsx").write_text("mine")
    with pytest.raises(progsmith.InputError, match=cause):
        progsmith.review(write_review(top=text), out)
    assert Path("data.xlsx").read_text() == "mine"


def test_keeping_leaves_the_users_own_edits():
    top = "\ufeff# Mine.\r\ntitle = 'Sales'\r\ninput = 'q1.csv'\r\n"
    top += "[[item]]\r\n# Why.\r\nprogram = 'count(all)' # So."
    file, kept = Path(write_review(top=top)), Kept(Path("q1.csv"))
    reply = {"question": "By\ntown?", "program": BY_TOWN, "answer": 1, "reading": "-"}
    for _ in range(2):
        progsmith.keep("q1.csv", reply)
    kept.move_up(1)
    assert kept.items() == [("By\ntown?", BY_TOWN), ("Item 2", "count(all)")]
    assert all(remark in file.read_text("utf-8") for remark in ("# Mine.", "# Why.", "# So."))
    kept.remove(0)
    assert progsmith.review(file, "{date}.html")["wrote"] == f"{datetime.date.today()}.html"
