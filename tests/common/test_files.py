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


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (["2,5", "1,250", "1.000,5"], ["2.5", "1.250", "1000.5"]),
        (["1,250", "2.5"], ["1,250", "2.5"]),
    ],
)
def test_commas_between_semicolons_are_decimal_where_the_file_shows_it(tmp_path, written, read):
    (tmp_path / "a.csv").write_text("n;answer\n" + "".join(f"1;{cell}\n" for cell in written))
    assert [row["answer"] for _, row in files.csv_rows(tmp_path / "a.csv", "answer")] == read


def test_a_comma_that_could_be_either_names_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("n;answer\n1;yes\n2;1,250\n")
    with pytest.raises(InputError, match="line 3: '1,250' could have decimals or thousands"):
        list(files.csv_rows(tmp_path / "a.csv", "answer"))


def test_written_text_cannot_become_a_formula(tmp_path):
    files.write_csv(tmp_path / "a.csv", ["name", "n"], [{"name": "=1+1", "n": -2.5}])
    assert (tmp_path / "a.csv").read_text() == "name,n\n'=1+1,-2.5\n"
