"""Tell a folder of word problems: its questions name no input."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of
from progsmith.data.questions import INPUT_COLUMNS, SUFFIXES, find_questions, question_rows


def recognise(path: Path) -> bool:
    try:
        file = find_questions(path, "train")
    except InputError:
        return False
    if suffix_of(file) not in SUFFIXES:
        return False
    try:
        _, first = next(iter(question_rows(file)), ("", {}))
    except InputError:
        return stem_of(file).lower() == "questions" or suffix_of(file) == ".jsonl"
    return "question" in first and not first.keys() & set(INPUT_COLUMNS)
