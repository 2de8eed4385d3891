"""Read questions with their answers, in any of the formats, and group them into triplets."""

import contextlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.common.words import MAX_WORDS, split_words
from progsmith.data.answers import Answer, Ordered, normalise, same_answer
from progsmith.data.tables import formats

MAX_QUESTION_CHARACTERS = 2000
SUFFIXES = (".jsonl", ".json", *formats.SUFFIXES, ".jsonl.gz", ".json.gz")
_TYPED = (".jsonl", ".json", ".parquet")
INPUT_COLUMNS = ("input", "inputs", "image_index")
_HELD_OUT = ("val", "valid", "dev", "test")
_SPLITS = {"train", "training", "validation", "testing", *_HELD_OUT}
_VALUE_COLUMNS = ("answer", "input", "image_index")
_READ_COLUMNS = ("question", "answers", "inputs", "program", *_VALUE_COLUMNS)


@dataclass(frozen=True, slots=True)
class Example:
    question: str
    input: str
    answer: Any
    """As written, or None. A list is a set, of items or of rows."""
    place: str
    written: Any = None
    """The answer's own spelling, where a language had to put another in its place."""
    origin: str = ""
    """What the file says of its input's source, as CLEVR's do."""


@dataclass(frozen=True, slots=True)
class Triplet:
    """A question, the inputs that it was asked of, and their answers."""

    question: str
    inputs: tuple[str, ...]
    answers: tuple[Answer, ...]


def find_questions(path: Path, split: str) -> Path:
    """Return a folder's questions file: the one so named, or the split's, or else its only one."""
    if not path.is_dir():
        return path
    readable = (file for file in files.visible_files(path) if files.suffix_of(file) in SUFFIXES)
    found = formats.without_copies(readable)
    names = ["questions", *(["train"] if split == "train" else _HELD_OUT)]
    named = ([file for file in found if files.stem_of(file).lower() == name] for name in names)
    return only_file(path, next(filter(None, named), found), "questions", SUFFIXES)


def only_file(folder: Path, found: Sequence[Path], name: str, endings: Sequence[str]) -> Path:
    """Refuse a folder in which no such file was found, or several."""
    if not found:
        raise InputError(f"{folder}: no file named {name}{' or '.join(endings)}")
    if found[1:]:
        listed = ", ".join(file.name for file in found[:5])
        raise InputError(f"{folder}: which of {listed} holds the {name}? Name the questions file.")
    return found[0]


def is_a_split(path: Path) -> bool:
    """Whether a file is named like `test.csv` or `sales_train.json`, and holds questions."""
    words = re.findall("[a-z]+", path.name.lower())
    return not _SPLITS.isdisjoint(words) and "question" in (fields_of(path) or ())


def fields_of(path: Path) -> set[str] | None:
    """Return the fields of the first question, or None if a file of a known kind is damaged."""
    try:
        rows = question_rows(path) if files.suffix_of(path) in SUFFIXES else ()
        return next((set(row) for _, row in rows), set())
    except InputError:
        return None


def names_a_url(path: Path) -> bool:
    """Whether the first question is about a server's database."""
    _, row = next(iter(question_rows(path)))
    return "://" in str(row.get("input") or row.get("inputs"))


def read_examples(
    path: Path,
    *,
    need_answers: bool,
    default_input: str | None = None,
    word_problems: bool = False,
) -> list[Example]:
    """An answer in a table may be written as a JSON list."""
    has_lists = files.suffix_of(path).removesuffix(".gz") not in _TYPED
    examples: list[Example] = []
    for place, row in question_rows(path):
        try:
            if word_problems:
                row = _as_word_problem(row)
            if has_lists:
                row = row | {"answer": list_or_text(row.get("answer"))}
            examples += _examples_in(row, place, need_answers, default_input)
        except InputError as error:
            raise InputError(f"{path}, {place}: {error}") from None
    if not examples:
        raise InputError(f"{path}: holds no questions")
    return examples


def group(examples: Iterable[Example], by_input: bool = False) -> list[Triplet]:
    """Make one triplet of each distinct question, or of each on each input, in their order."""
    pairs: dict[tuple[str, str], list[tuple[str, Answer]]] = {}
    for example in examples:
        key = example.question, example.input * by_input
        pairs.setdefault(key, []).append((example.input, normalise(example.answer)))
    return [
        Triplet(question, tuple(name for name, _ in found), tuple(answer for _, answer in found))
        for (question, _), found in pairs.items()
    ]


def conflicts(examples: Iterable[Example]) -> Iterator[str]:
    """Describe each example that contradicts an earlier one."""
    seen: dict[tuple[str, str], Example] = {}
    for example in examples:
        if example.answer is None:
            continue
        first = seen.setdefault((example.question, example.input), example)
        if first is not example and not same_answer(first.answer, normalise(example.answer)):
            yield (
                f'{example.place}: conflicting answers to "{example.question}" on input '
                f"{example.input}: '{example.answer}' here, '{first.answer}' at {first.place}"
            )


def too_long(examples: Iterable[Example]) -> Iterator[str]:
    """Describe each question of which the models read only a part."""
    for example in examples:
        could_be = len(example.question) - example.question.count(" ") > MAX_WORDS
        if could_be and (words := len(split_words(example.question, None))) > MAX_WORDS:
            yield f"{example.place}: only the first {MAX_WORDS} of its {words} words are read"


def clean_question(text: Any) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("'question' is missing or is not text")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"the question is over the limit of {MAX_QUESTION_CHARACTERS} characters")
    return " ".join(_storable(text).split())


def origin_of(record: Mapping[str, Any]) -> str:
    """CLEVR's questions and scenes both name their picture, which also tells the split."""
    return str(record.get("image_filename") or "")


def input_name(value: Any) -> str:
    """Name an input the same way for 17, 17.0 and "17"."""
    text = _storable(value).strip()
    whole, _, decimals = text.partition(".")
    return (whole.lstrip("0") or "0") if whole.isdigit() and not decimals.strip("0") else text


def question_rows(path: Path, keep_programs: bool = False) -> Iterable[files.Row]:
    suffix = files.suffix_of(path).removesuffix(".gz")
    if suffix == ".jsonl":
        return files.json_lines(path)
    if suffix == ".parquet":  # Its cells have types already, and may be lists.
        stored = formats.read_parquet(path).to_pylist()
        return (files.as_row(path, f"row {n}", record) for n, record in enumerate(stored, 1))
    if suffix != ".json":
        return _table_rows(path)
    content = files.read_json(path, drop=None if keep_programs else "program")
    records = (
        content.get("questions", content.get("qa_pairs")) if isinstance(content, dict) else content
    )
    if not isinstance(records, list):
        raise InputError(f"{path}: expected a list under 'questions'")
    return (files.as_row(path, f"question {n}", record) for n, record in enumerate(records, 1))


def _table_rows(path: Path) -> Iterator[files.Row]:
    from progsmith.data.tables.head import read_head
    from progsmith.data.tables.table import Table

    head = read_head(path, lambda row: "question" in map(str.lower, row))
    names = [name.lower() for name in head.written]
    if "question" not in names:
        raise head.error("no header with 'question'")
    if twice := [name for name in _READ_COLUMNS if names.count(name) > 1]:
        raise head.error(f"two columns are named '{twice[0]}'")
    table = Table(head, keeps_totals=True)
    columns = [
        table.texts_with_decimal_points(at) if name in _VALUE_COLUMNS else table.texts(at)
        for at, name in enumerate(names)
    ]
    for row, cells in enumerate(zip(*columns, strict=True)):
        if any(cells):
            yield table.place(row), dict(zip(names, cells, strict=True))


def _question_in(row: Mapping[str, Any]) -> str:
    return clean_question(row.get("question", row.get("question_string")))


def _as_word_problem(row: dict[str, Any]) -> dict[str, Any]:
    """SVAMP has the story apart. GSM8K has the working first, which learning must not see."""
    if isinstance(body := row.get("body"), str) and (body := body.strip()):
        row = row | {"question": f"{body}{'.' * body[-1].isalnum()} {_question_in(row)}"}
    if isinstance(answer := row.get("answer"), str) and "#### " in answer:
        row = row | {"answer": answer.rpartition("####")[2].strip()}
    return row


def list_or_text(cell: Any) -> Any:
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _examples_in(
    row: dict[str, Any], place: str, need_answers: bool, default_input: str | None
) -> Iterator[Example]:
    question, is_ordered = _question_in(row), says_ordered(row)
    if _is_blank(row.get("inputs")):
        name, answer = row.get("input", row.get("image_index")), row.get("answer")
        inputs, answers = [default_input if _is_blank(name) else name], [answer]
        origin = origin_of(row)
    else:
        origin = ""
        inputs = _as_list(row, "inputs")
        has_answers = not _is_blank(row.get("answers"))
        answers = _as_list(row, "answers") if has_answers else [None] * len(inputs)
        if len(inputs) != len(answers):
            raise InputError(f"{len(inputs)} inputs, but {len(answers)} answers")
    for name, answer in zip(inputs, answers, strict=True):
        if _is_blank(name):
            raise InputError("'input' is missing")
        if _is_blank(answer) and need_answers:
            raise InputError("'answer' is missing")
        if isinstance(name, list | dict):
            raise InputError("expected one input; a list of them goes in 'inputs'")
        yield Example(
            question, input_name(name), answer_in(answer, is_ordered), place, origin=origin
        )


def says_ordered(row: Mapping[str, Any]) -> bool:
    return normalise(row.get("ordered")) in ("yes", 1)


def answer_in(written: Any, is_ordered: bool) -> Any:
    if not isinstance(written, list):
        return _cell(written)
    if not any(isinstance(item, list) for item in written):
        items = [_cell(item) for item in written if not _is_blank(item)]
    elif all(isinstance(row, list) and row and len(row) == len(written[0]) for row in written):
        items = [[*map(_cell, row)] for row in written]
    else:
        raise InputError("the rows of an answer must be lists of one length")
    return Ordered(items) if is_ordered else items


def _cell(written: Any) -> Any:
    if isinstance(written, list | dict):
        raise InputError(
            "an answer is text, a number, true or false, or a list of those or of rows"
        )
    if _is_blank(written):
        return None
    return written if isinstance(written, int | float) else _storable(written)


def _as_list(row: dict[str, Any], column: str) -> list[Any]:
    value = list_or_text(row[column])
    if not isinstance(value, list) or not value:
        raise InputError(f"'{column}' must be a list, written like [1, \"a\"]")
    return value


def _storable(value: Any) -> str:
    """Join accents to their letters. JSON can also spell half a surrogate pair, which must go."""
    return unicodedata.normalize("NFC", str(value)).encode(errors="replace").decode()


def _is_blank(value: Any) -> bool:
    return value is None or value != value or (isinstance(value, str) and not value.strip())
