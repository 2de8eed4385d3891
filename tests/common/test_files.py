import gzip

import pytest

from progsmith import InputError
from progsmith.common import files


@pytest.mark.parametrize(
    ("name", "read", "prefix"),
    [("a.json", files.read_json, ""), ("a.toml", files.read_toml, "a = ")],
)
@pytest.mark.parametrize("depth", [101, 100_000])
def test_nesting_past_the_limit_is_refused(tmp_path, name, read, prefix, depth):
    path = tmp_path / name
    path.write_text(prefix + "[" * 99 + "]" * 99)
    assert read(path)
    path.write_text(prefix + "[" * depth + "]" * depth)
    with pytest.raises(InputError, match="nested too deeply; the limit is 100"):
        read(path)


def test_a_toml_file_past_its_size_is_refused(tmp_path):
    (tmp_path / "a.toml").write_bytes(b"#" * (files.MAX_TOML_BYTES + 1))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        files.read_toml(tmp_path / "a.toml")


def test_the_size_limit_holds_for_what_a_gzip_file_holds(tmp_path):
    path, limit = tmp_path / "a.txt.gz", 1024**2
    path.write_bytes(gzip.compress(b"a" * limit))
    assert len(files.read_text(path, limit)) == limit
    path.write_bytes(gzip.compress(b"a" * (limit + 1)))
    with pytest.raises(InputError, match="limit of 1 MiB once decompressed"):
        files.read_text(path, limit)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_text_reads_alike_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "a.txt"
    path.write_bytes("\N{BYTE ORDER MARK}café\r\nb\rc".encode(encoding))
    assert files.read_text(path) == "café\nb\nc"
    assert files.first_lines(path, 2) == ["café\n", "b\n"]


def test_text_in_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.txt").write_bytes("a\ncafé".encode("latin-1"))
    with pytest.raises(InputError, match="line 2: not UTF-8 text"):
        files.read_text(tmp_path / "a.txt")


def test_written_text_cannot_become_a_formula(tmp_path):
    files.write_csv(tmp_path / "a.csv", ["name", "n"], [{"name": "=1+1", "n": -2.5}])
    assert (tmp_path / "a.csv").read_text() == "name,n\n'=1+1,-2.5\n"
