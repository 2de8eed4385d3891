from progsmith.languages.tables.language import language
from progsmith.languages.tables.suggestions import Completer, example_questions


def test_the_examples_name_what_the_data_has(read):
    rows = "".join(f"{n},{2020 + n % 3},{'NS'[n % 2]},{7 * n % 50}\n" for n in range(1, 21))
    questions = [*example_questions(read("id,year,Region,UnitSales\n" + rows))]
    assert questions[0] == "What is the total unit sales for each region?"
    assert [*example_questions(read("name\na\nb\n"))] == ["How many rows are there?"]


def test_names_and_values_are_completed_from_any_of_the_last_words(read):
    complete = Completer(read("UnitPrice,Town\n1,New York\n2,Newark\n3,Prien\n")).complete
    assert complete("sales in new y") == [(9, "New York")]
    assert complete("the pri") == [(4, "UnitPrice"), (4, "Prien")]
    assert complete("sales in Newark") == complete("sales in ") == complete("") == []


def test_a_value_beyond_a_large_tables_sample_is_completed(make_database):
    rows = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 100001)"
    file = make_database(f"CREATE TABLE t AS {rows} SELECT 'Town ' || i AS town FROM n")
    [data] = language.read_inputs(file).values()
    assert "Town 77777" not in data.tables["t"].columns["town"].texts
    assert Completer(data).complete("in town 77777") == [(3, "Town 77777")]
