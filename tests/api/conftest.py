from pathlib import Path

import pytest

from progsmith.languages.tables.shop import write_shop


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shop(file := Path("shop.sqlite"))
    return file
