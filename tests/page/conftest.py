import contextlib
import csv
import signal
import sqlite3
import subprocess
import sys

import pytest
from openpyxl import Workbook

from progsmith.languages.tables.shop import write_shop

ORDERS = """
    SELECT date, c.name AS customer, country, quantity, amount, status
    FROM orders JOIN customers c ON c.id = customer_id
"""


class Shop:
    """The same orders as a database or as a workbook, with plain SQL to check them by."""

    def __init__(self, folder, kind):
        write_shop(database := folder / "shop.sqlite")
        self._connection = sqlite3.connect(":memory:")
        self._connection.execute("ATTACH ? AS shop", [str(database)])
        self._connection.execute(f"CREATE TABLE main.flat AS {ORDERS}")
        self._connection.execute("DETACH shop")
        self.file = database.with_suffix(f".{kind}")
        if kind != "sqlite":
            database.unlink()
            cursor = self._connection.execute("SELECT * FROM flat")
            self._write([[name for name, *_ in cursor.description], *cursor])

    def rows(self, sql):
        return [*map(list, self._connection.execute(sql))]

    def _write(self, rows):
        if self.file.suffix == ".csv":
            with self.file.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            return
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.save(self.file)


@pytest.fixture(scope="session")
def make_shop():
    return Shop


@pytest.fixture(scope="session")
def opened():
    """Runs `progsmith open` until Ctrl-C, and gives the address that it prints."""

    @contextlib.contextmanager
    def open_file(file, *flags, env=None):
        words = sys.executable, "-m", "progsmith", "open", file.name, *flags
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(words, cwd=file.parent, env=env, **pipes) as process:
            try:
                address = process.stdout.readline().strip()
                assert address, process.stderr.read()
                yield address
            finally:
                process.terminate() if sys.platform == "win32" else process.send_signal(
                    signal.SIGINT
                )
                errors = process.communicate(timeout=60)[1]
        assert "Traceback" not in errors, errors
        assert sys.platform == "win32" or process.returncode == 0

    return open_file
