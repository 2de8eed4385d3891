import json
import random
from pathlib import Path
from typing import NewType

import pytest

import progsmith
from progsmith import InputError
from progsmith.languages.interpreter import Interpreter
from progsmith.languages.library import Library

Text, Words = NewType("Text", str), NewType("Words", list)
EXAMPLE = Path(__file__).parents[2] / "examples" / "table.py"


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "a.txt").write_text("to be or not to be")
    (tmp_path / "b.txt").write_text("")
    (tmp_path / "questions.csv").write_text("question,input,answer\nHow many?,A.txt,6\nAnd?,b,0")
    return tmp_path


@pytest.fixture
def language():
    language = progsmith.Language("words", input=Text)

    @language.module
    def words(text: Text) -> Words:
        return text.split()

    @language.module
    def count(found: Words) -> int:
        return len(found)

    return language


def test_the_example_keeps_the_contract_in_fifty_lines(tmp_path):
    progsmith.check_language(EXAMPLE, progsmith.generate(EXAMPLE, tmp_path / "data", size=20))
    assert len(EXAMPLE.read_text().splitlines()) <= 50


def longest(found: Words) -> str:
    return max(found, key=len)


def miscount(found: Words) -> int:
    return str(len(found))


def short_batch(found: list[Words]) -> list[int]:
    return []


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (longest, r"test_language\.py, line \d+: module 'longest' raised ValueError.*on input b"),
        (miscount, "module 'miscount' must give int, but gave the str '6'"),
        (short_batch, "module 'short_batch' returned 0 results for 1 examples"),
    ],
)
def test_a_faulty_module_is_refused_before_a_run_is_made(language, texts, function, message):
    language.module(batched=function is short_batch)(function)
    with pytest.raises(InputError, match=message):
        progsmith.learn(
            texts, language=language, settings={"neighbour.enabled": False}, store=texts / "s"
        )
    assert progsmith.runs(texts / "s") == []


def test_a_module_that_can_never_be_used_is_reported(language, texts):
    @language.module
    def letters(found: Words) -> set:
        return set("".join(found))

    @language.module
    def size(found: dict) -> int:
        return len(found)

    first, second = progsmith.check(texts, language=language)["warnings"]
    assert "'letters' can never be used: its set is no answer" in first
    assert "'size' can never be used: no program can pass it dict" in second


def untyped(found) -> int: ...
def either(found: Words) -> int | str: ...
def count(found: Words) -> int: ...


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (untyped, "needs a type for 'found'"),
        (either, "must give one type"),
        (count, "two modules are named 'count'"),
        (lambda: 1, "needs a name"),
        (dict, "must be a torch module"),
    ],
)
def test_a_declaration_that_cannot_work_is_refused(language, function, message):
    with pytest.raises(InputError, match=message):
        language.module(function)


def shorten(found: Words) -> Words:
    found.append("!")
    return found


def lucky(found: Words) -> float:
    return random.random()


def above_the_rest(found: list[Words]) -> list[bool]:
    return [len(words) > min(map(len, found)) for words in found]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (shorten, "'shorten' changes its argument"),
        (lucky, "'lucky' gives another result when it is called again"),
        (above_the_rest, "'above_the_rest' gives another result in a batch"),
    ],
)
def test_the_contract_finds_what_a_search_would_trip_on(language, texts, function, message):
    progsmith.check_language(language, texts)
    language.module(batched=function is above_the_rest)(function)
    with pytest.raises(InputError, match=message):
        progsmith.check_language(language, texts)


def test_a_batched_module_is_called_once_for_all_of_a_triplet(language):
    batches = []

    @language.module(batched=True, each=["to", "a]b%"])
    def hits(found: list[Words], *, word) -> list[int | None]:
        batches.append(len(found))
        return [words.count(word) if words else None for words in found]

    library = Library(language.modules({"choices": {"hits": ["to", "a]b%"]}}, {}), ["int"])
    examples = Interpreter(library, ["to be to", "", "a]b%"], [2.0, 0.0, 0.0])
    assert examples.column(library.parse("hits[to](words)")) == (2, None, 0)
    assert batches == [3]
    assert examples.column(library.parse(f"{library.names[-1]}(words)")) == (0, None, 1)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = (", r"mine\.py, line 1: loading it raised SyntaxError"),
        ("\nimport no_such_thing", "line 2: loading it raised ModuleNotFoundError"),
        ("x = 1", "declares 0 languages"),
        ("import progsmith\nx = progsmith.Language('scenes', input=str)", "'scenes' is built in"),
    ],
)
def test_a_file_that_declares_no_language_says_why(texts, source, message):
    (texts / "mine.py").write_text(source)
    with pytest.raises(InputError, match=message):
        progsmith.check(texts, language=texts / "mine.py")


def test_an_entry_point_loads_a_language_by_its_name(tmp_path, monkeypatch):
    source = EXAMPLE.read_text().replace('Language("table"', 'Language("ledger"')
    (tmp_path / "my_ledger.py").write_text(source)
    (info := tmp_path / "my_ledger-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-ledger\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[progsmith.languages]\nledger = my_ledger:language\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'ledger'"):
        progsmith.generate("leger", tmp_path / "data")
    data = progsmith.generate("ledger", tmp_path / "data", size=5)
    assert progsmith.check(data, language="ledger")["modules"] == 11
    assert "question" in json.loads((data / "questions.jsonl").read_text().splitlines()[0])
