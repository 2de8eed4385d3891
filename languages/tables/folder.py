"""Tell a folder of questions about tables, and tables that have no questions yet."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of, visible_files
from progsmith.data.databases.places import DATABASE_SUFFIXES, data_files, is_database, is_picture
from progsmith.data.questions import INPUT_COLUMNS, fields_of, find_questions, names_a_url
from progsmith.data.tables.formats import SUFFIXES, without_copies
from progsmith.languages.inputs import files_beside


def recognise(path: Path) -> bool:
    """Questions that name no input are word problems, unless it is clear what they are about."""
    try:
        file = find_questions(path, "train")
    except InputError:
        return False
    folder, found = files_beside(file)
    tables = [table for table in without_copies(found) if _holds_tables(table)]
    inner = [other for other in folder.iterdir() if other.is_dir() and other.name[0] != "."]
    if (fields := fields_of(file)) is None:
        return bool(tables) and stem_of(file).lower() == "questions"
    if "question" not in fields or "body" in fields:
        return False
    if folder == file.parent and fields.isdisjoint(INPUT_COLUMNS):
        return len(tables or [*filter(is_picture, found)]) == 1
    return (
        bool(tables)
        or any(map(is_picture, found))
        or names_a_url(file)
        or any(map(_has_tables, inner))
    )


def is_bare(path: Path) -> bool:
    """Whether it is a database, a table or a folder of tables, with no questions."""
    if is_picture(path):
        return True
    files = visible_files(path) if path.is_dir() else [path]
    if any(stem_of(file).lower() == "questions" for file in files) or not _has_tables(path):
        return False
    return not any({"question", "answer"} <= (fields_of(file) or set()) for file in files)


def _holds_tables(file: Path) -> bool:
    return suffix_of(file) in SUFFIXES or is_database(file)


def _has_tables(path: Path) -> bool:
    try:
        return suffix_of(path) in DATABASE_SUFFIXES or any(map(_holds_tables, data_files(path)))
    except PermissionError:
        return False
