"""Tell a folder of questions about tables."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import stem_of, suffix_of, visible_files
from progsmith.data import questions
from progsmith.data.tables.formats import SUFFIXES, without_copies


def recognise(path: Path) -> bool:
    """Questions that name no input are word problems, unless it is clear what they are about."""
    try:
        file = questions.find_questions(path, "train")
    except InputError:
        return False
    has_folder = (file.parent / "inputs").is_dir()
    found = visible_files(file.parent / "inputs" if has_folder else file.parent)
    tables = [own for own in without_copies(found) if _may_be_input(own, file)]
    if not tables or suffix_of(file) not in questions.SUFFIXES:
        return False
    try:
        _, first = next(iter(questions.question_rows(file)), ("", {}))
    except InputError:
        return stem_of(file).lower() == "questions"
    if "question" not in first or "body" in first:
        return False
    return has_folder or len(tables) == 1 or not first.keys().isdisjoint(questions.INPUT_COLUMNS)


def _may_be_input(file: Path, asked: Path) -> bool:
    if suffix_of(file) not in SUFFIXES or file == asked or "questions" in file.stem.lower():
        return False
    return not questions.is_a_split(file)
