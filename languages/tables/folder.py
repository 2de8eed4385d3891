"""Tell a folder of questions about tables."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of
from progsmith.data.questions import INPUT_COLUMNS, fields_of, find_questions
from progsmith.data.tables.formats import SUFFIXES, without_copies
from progsmith.languages.inputs import files_beside


def recognise(path: Path) -> bool:
    """Questions that name no input are word problems, unless it is clear what they are about."""
    try:
        file = find_questions(path, "train")
    except InputError:
        return False
    folder, found = files_beside(file)
    tables = [table for table in without_copies(found) if suffix_of(table) in SUFFIXES]
    if not tables:
        return False
    if (fields := fields_of(file)) is None:
        return stem_of(file).lower() == "questions"
    is_clear = folder != file.parent or len(tables) == 1 or not fields.isdisjoint(INPUT_COLUMNS)
    return "question" in fields and "body" not in fields and is_clear
