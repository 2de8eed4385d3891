"""Find and read the two files of a scenes data folder, in our layout or CLEVR's."""

from pathlib import Path

from progsmith.common.errors import InputError
from progsmith.data.questions import SUFFIXES, read_examples
from progsmith.languages.language import Data
from progsmith.languages.scenes.scene import read_scenes


def recognise(path: Path) -> bool:
    return bool(_candidates(path if path.is_dir() else _root(path), "scenes", (".json",)))


def read(path: Path, *, need_answers: bool, split: str = "train") -> Data:
    """Read a folder, or a questions file with the scenes that belong to it."""
    if path.is_dir():
        folder, questions = path, _choose(path, "questions", SUFFIXES, split)
    else:
        folder, questions = _root(path), path
    # CLEVR_val_questions.json goes with CLEVR_val_scenes.json, and with no other split's.
    prefix, found, _ = questions.stem.lower().rpartition("_questions")
    scenes_file = _choose(folder, "scenes", (".json",), prefix if found else None)
    examples = read_examples(questions, need_answers=need_answers)
    return Data(examples, read_scenes(scenes_file), questions, scenes_file)


def _root(questions: Path) -> Path:
    folder = questions.absolute().parent
    return folder.parent if folder.name.lower() == "questions" else questions.parent


def _candidates(folder: Path, kind: str, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(
        file
        for file in (*folder.glob("*"), *folder.glob(f"{kind}/*"))
        if file.stem.lower().rpartition("_")[2] == kind
        and file.suffix.lower() in suffixes
        and not file.name.startswith(".")
    )


def _choose(folder: Path, kind: str, suffixes: tuple[str, ...], split: str | None) -> Path:
    found = _candidates(folder, kind, suffixes)
    of_split = [file for file in found if split and f"{split}_{kind}" in file.stem.lower()]
    plain = [file for file in found if file.stem.lower() == kind]
    may_take_any = kind == "questions" or split is None
    chosen = plain or of_split or (found if may_take_any else [])
    if kind == "scenes" and of_split:
        chosen = of_split
    if not chosen:
        name = kind if may_take_any else f"{split}_{kind}"
        raise InputError(f"{folder}: no file named {name}{' or '.join(suffixes)}")
    if len(chosen) > 1:
        names = ", ".join(file.name for file in chosen)
        raise InputError(f"{folder}: several {kind} files ({names}). Name the questions file.")
    return chosen[0]
