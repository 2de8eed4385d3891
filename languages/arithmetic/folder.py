"""Tell a folder of word problems: its questions name no input."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of
from progsmith.data.questions import INPUT_COLUMNS, fields_of, find_questions


def recognise(path: Path) -> bool:
    try:
        file = find_questions(path, "train")
    except InputError:
        return False
    if (fields := fields_of(file)) is None:
        return stem_of(file).lower() == "questions" or suffix_of(file) == ".jsonl"
    return "question" in fields and fields.isdisjoint(INPUT_COLUMNS)
