import pytest

from progsmith.data.tables.head import read_head
from progsmith.data.tables.table import Table


@pytest.fixture
def read(tmp_path):
    """Write a file, and read it as a table."""

    def write_and_read(content, name="a.csv", numeric=(), is_header=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Table(read_head(tmp_path / name, is_header), numeric)

    return write_and_read
