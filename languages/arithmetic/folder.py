"""Tell a folder of word problems: its questions name no input."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.questions import INPUT_COLUMNS, SUFFIXES, find_questions, question_rows


def recognise(path: Path) -> bool:
    try:
        file = find_questions(path, "train")
    except InputError:
        return False
    if file.suffix.lower() not in SUFFIXES:
        return False
    try:
        _, first = next(iter(question_rows(file)), ("", {}))
    except InputError:
        return file.stem.lower() == "questions" or file.suffix.lower() == ".jsonl"
    return "question" in first and not first.keys() & set(INPUT_COLUMNS)
