"""Tell a folder of questions about tables."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.common.files import suffix_of, visible_files
from progsmith.data.questions import find_questions
from progsmith.data.tables.formats import SUFFIXES


def recognise(path: Path) -> bool:
    try:
        questions = find_questions(path, "train")
    except InputError:
        return False
    folder = questions.parent / "inputs"
    files = visible_files(folder if folder.is_dir() else questions.parent)
    return any(file != questions and suffix_of(file) in SUFFIXES for file in files)
