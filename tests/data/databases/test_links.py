import pyarrow as pa
import pytest

from progsmith.data.databases import links
from progsmith.data.databases.opening import open_database


def found(database):
    return {
        f"{k.table}.{'+'.join(k.columns)} {k.target}.{'+'.join(k.keys)}": (
            k.is_to_one,
            k.is_declared,
        )
        for k in database.links
    }


def test_declared_links_are_mended_and_others_inferred_beside_them(make_database):
    script = """
        CREATE TABLE Rooms (Floor INT, Door INT, Wing TEXT, PRIMARY KEY (Floor, Door));
        CREATE TABLE Guests (GuestID INTEGER PRIMARY KEY, Host INT REFERENCES guests);
        CREATE TABLE stays (
            floor INT, door INT, wing TEXT REFERENCES ROOMS (wing), guest_id TEXT,
            payer INT REFERENCES Guests (nobody), lost INT REFERENCES nowhere (id),
            FOREIGN KEY (FLOOR, DOOR) REFERENCES rooms (floor, door)
        );
        INSERT INTO Rooms VALUES (1, 1, 'E'), (1, 2, 'E'), (2, 1, 'W');
        INSERT INTO Guests VALUES (1, NULL), (2, 1);
        INSERT INTO stays VALUES (1, 2, 'E', '2', 1, 1), (1, 2, 'E', '2', 1, 1);
    """
    assert found(open_database(make_database(script))) == {
        "Guests.Host Guests.GuestID": (True, True),
        "stays.floor+door Rooms.Floor+Door": (True, True),
        "stays.wing Rooms.Wing": (False, True),
        "stays.payer Guests.GuestID": (True, True),
        "stays.guest_id Guests.GuestID": (True, False),
    }


@pytest.mark.parametrize(
    ("table", "key", "column", "is_linked"),
    [
        ("customers", "id", "customer_id", True),
        ("customers", "id", "CustomerID", True),
        ("customers", "id", "cust_no", True),
        ("customers", "id", "billing_customer_id", True),
        ("customers", "id", "customer", True),
        ("categories", "Category ID", "category_id", True),
        ("customer", "c_custkey", "o_custkey", True),
        ("people", "employee_id", "Employee ID", True),
        ("status", "code", "status", True),
        ("customers", "id", "id", False),
        ("customers", "id", "customers", False),
        ("customers", "id", "quantity", False),
        ("order_items", "id", "order_id", False),
    ],
)
def test_names_say_which_columns_may_link(table, key, column, is_linked):
    frames = {table: pa.table({key: [1, 2, 3]}), "sales": pa.table({column: [3, 3, None, 1]})}
    assert [*found(open_database(frames))] == [f"sales.{column} {table}.{key}"] * is_linked


def test_values_must_be_the_keys_own():
    towns = pa.table({"Town": ["Oslo", "Lima"], "People": [1, 2]})
    for cells, wanted in (
        (["Lima", "Lima"], ["visits.town places.Town"]),
        (["Lima", "Rome"] * 2, []),
    ):
        database = open_database({"places": towns, "visits": pa.table({"town": cells})})
        assert [*found(database)] == wanted


def test_a_column_of_any_name_links_to_a_key_that_cannot_hold_its_cells_by_chance(make_database):
    staff, ids = [1082, 1121, 2192, 4230, 8721, 9922], range(1, 31)
    script = "CREATE TABLE staff (id INTEGER PRIMARY KEY); CREATE TABLE rooms (id, floor);"
    script += "CREATE TABLE students (advisor, age);"
    script += "".join(f"INSERT INTO staff VALUES ({n});" for n in staff)
    script += "".join(f"INSERT INTO rooms VALUES ({n}, 1);" for n in [*ids, 99999])
    script += "".join(f"INSERT INTO students VALUES ({staff[n % 6]}, {n});" for n in ids)
    [link] = open_database(make_database(script)).links
    assert link[:4] == ("students", ("advisor",), "staff", ("id",))


def test_a_key_is_named_as_one_and_is_never_missing(make_database):
    script = """
        CREATE TABLE orders (price INT, customer_id INT, order_no INT);
        CREATE TABLE tags (tag TEXT PRIMARY KEY);
        INSERT INTO orders VALUES (1, 1, 1), (2, 2, 2); INSERT INTO tags VALUES ('a'), (NULL);
    """
    tables = open_database(make_database(script)).tables
    assert (tables["orders"].key, tables["tags"].key) == (("order_no",), ())


def test_many_tables_with_like_columns_give_few_candidates(make_database):
    script = "".join(
        f"CREATE TABLE part{n} AS SELECT 1 AS id, 'a' AS sku_code, 1 AS part{n + 1}_id;"
        for n in range(200)
    )
    database = open_database(make_database(script))
    assert [(k.table, k.target) for k in database.links] == [
        (f"part{n}", f"part{n + 1}") for n in range(199)
    ]
    assert len([*links.candidates(database.tables)]) < 5 * 200
