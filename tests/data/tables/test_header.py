import pytest

from progsmith.data.tables.head import unique_names


@pytest.mark.parametrize(
    ("text", "line", "names"),
    [
        ("town,2023,2024\nLima,1,2\nOslo,NA,8\n", 1, "town 2023 2024"),
        ("450,550,yield\n0.8,0.7,0.2\n", 1, "450 550 yield"),
        (",2023,2024\nLima,1,2\n", 1, "column_1 2023 2024"),
        (",name,size\na,Ann,XL\nb,Bo,38\n", 1, "column_1 name size"),
        (",value\na,b\nc,d\n", 1, "column_1 value"),
        ("a,,c\nx,y,z\n", 1, "a column_2 c"),
        ("a,b,\nx,y,z\nu,v,w\n", 1, "a b column_3"),
        ("town,\nLima,5\n", 1, "town column_2"),
        ("a,b,\n\nx,y,3\n\nu,v,4\n", 1, "a b column_3"),
        ("a,a,a\nx,y,z\n", 1, "a a_2 a_3"),
        ("who,what\nAnn,start\nBo,label\n", 1, "who what"),
        ("a,b,c\n1\n2\n3,4\n", 1, "a b c"),
        ("a,b,,,\n1,2,,,\n3,4,,,remark\n", 1, "a b column_5"),
        ("Sales\ntown,2023\nLima,1\n", 2, "town 2023"),
        ("Sales,,\ntown,2023,2024\nLima,1,2\n", 2, "town 2023 2024"),
        (",Sales,\ntown,good,kind\nLima,tea,a\n", 2, "town good kind"),
        ("Sales,\ntown,good\nLima,tea\n", 2, "town good"),
        ("By,Ann\nYear,2024\na,b,c\n1,2,3\n", 3, "a b c"),
        ("By,Ann,\n,,\ntown,2023,2024\nLima,1,2\n", 3, "town 2023 2024"),
        ("Sales, by Ann\n\nx,y\n1,2\n", 3, "x y"),
        (",,,\n,,x,y\n,,1,2\n", 2, "x y"),
        ("sep=;\nx;y\n1;2\n", 2, "x y"),
        ("One, two\nThree, four\nx;y\n1,5;2\n3,5;4\n", 3, "x y"),
        ("a,EUR;b,kg\n1,5;2,5\n", 1, "a,EUR b,kg"),
        ("name,tags\nAnn,a;b;c\nBo,d;e;f\n", 1, "name tags"),
        ("a,b\nx,1\nSource: one; two\n", 1, "a b"),
        ("weight\n1,5\n2,5\n", 1, "weight"),
    ],
)
def test_the_header_is_the_first_row_as_wide_as_the_table(read, text, line, names):
    table = read(text)
    assert (table.head.header_line, table.typed().column_names) == (line, names.split())


def test_a_format_can_point_out_a_later_header(read):
    text = "who,Ann,Ann\naxis,x,y\n0,1,2\n"
    assert read(text).head.names[0] == "who"
    assert read(text, is_header=lambda row: row[0] == "axis").head.names == ["axis", "x", "y"]


def test_a_given_name_never_takes_a_written_one():
    assert unique_names(["a", "a", "a_2", "", "column_4"]) == [
        *("a", "a_3", "a_2", "column_4_2", "column_4")
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "Shop,Sales,,Cost,\n,2023,2024,2023,2024\n",
            "Shop|Sales 2023|Sales 2024|Cost 2023|Cost 2024",
        ),
        ("Shop,Web,Web,Mall,Mall\nShop,In,Out,In,Out\n", "Shop|Web In|Web Out|Mall In|Mall Out"),
        (",Web,,Mall,\nShop,In,Out,In,Out\n", "Shop|Web In|Web Out|Mall In|Mall Out"),
        (",Web,Web,Mall,Mall\nShop,In,Out,In,Out\n", "Shop|Web In|Web Out|Mall In|Mall Out"),
        ("Title\n\nShop,Web,,Rent,Staff\n,In,Out,,\n", "Shop|Web In|Web Out|Rent|Staff"),
        (
            "Shop,Area,Rent,Open,Staff\n,m²,(EUR),h/day,\n",
            "Shop|Area (m²)|Rent (EUR)|Open (h/day)|Staff",
        ),
    ],
)
def test_two_rows_may_make_one_header(read, text, names):
    table = read(text + "Elm,1,2,3,4\nOak,5,6,7,8\n")
    assert (table.head.names, table.texts(0)) == (names.split("|"), ["Elm", "Oak"])


@pytest.mark.parametrize("first", ["Ann,M,S", ",M,S", "Ann,absent,absent", ",1999,2001"])
def test_a_first_record_is_no_part_of_the_header(read, first):
    rest = "Bo,L,M\nCy,S,S\n" if "M" in first else "Bo,1998,2003\nCy,2000,2004\n"
    assert len(read(f"name,a,b\n{first}\n{rest}")) == 3
