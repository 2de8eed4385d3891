import pytest

from progsmith.data.inputs import READERS, read_rows


def test_a_table_as_a_spreadsheet_saves_it_is_the_same_table(tmp_path):
    (tmp_path / "clean.csv").write_text("town,price\nLima,1.5\nOslo,\n")
    saved = "\ufeffSales;\r\ntown;price\r\nLima;1,5\r\n;\r\nOslo;\r\n"
    (tmp_path / "saved.csv").write_text(saved, encoding="utf-8", newline="")
    rows = ({"town": "Lima", "price": 1.5}, {"town": "Oslo", "price": None})
    assert read_rows(tmp_path / "clean.csv") == read_rows(tmp_path / "saved.csv") == rows
    assert READERS[".xlsx"] is READERS[".tsv.gz"] is read_rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("town,size\nLima,38\n", []),
        ("Sales\n\ntown,size\nLima,38\n", ["the header is on line 3"]),
        ("a,,a,\n1,2,3,\n", ["it is called 'column_2'", "it is called 'a_2'"]),
        ("size\n38\n40\nXL\n", ["line 4: 'XL' in column 'size' is not a number"]),
        ("town,size\nLima,38\nTOTAL:,38\n", ["line 3: this looks like a total"]),
    ],
)
def test_notes_say_what_could_surprise(tmp_path, text, expected):
    (tmp_path / "a.csv").write_text(text)
    _, found = read_rows.with_notes(tmp_path / "a.csv")
    assert all(part in note for part, note in zip(expected, found, strict=True))
