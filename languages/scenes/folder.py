"""Find the two files of a scenes data folder, in our layout or CLEVR's."""

from pathlib import Path

from progsmith.common.files import stem_of, suffix_of
from progsmith.data.questions import SUFFIXES, only_file
from progsmith.data.tables.formats import without_copies

_JSON = ".json", ".json.gz"


def recognise(path: Path) -> bool:
    return bool(_candidates(path if path.is_dir() else _root(path), "scenes", _JSON))


def questions_file(data: Path, split: str) -> Path:
    return _choose(data, "questions", SUFFIXES, split) if data.is_dir() else data


def scenes_file(questions: Path) -> Path:
    """CLEVR_val_questions.json goes with CLEVR_val_scenes.json, and with no other split's."""
    prefix, found, _ = stem_of(questions).lower().rpartition("_questions")
    return _choose(_root(questions), "scenes", _JSON, prefix if found else None)


def _root(questions: Path) -> Path:
    """CLEVR keeps its questions in a folder of their own."""
    folder = questions.absolute().parent
    is_apart = folder.name.lower() == "questions" and not _candidates(folder, "scenes", _JSON)
    return folder.parent if is_apart else questions.parent


def _candidates(folder: Path, kind: str, suffixes: tuple[str, ...]) -> list[Path]:
    return without_copies(
        file
        for file in sorted([*folder.glob("*"), *folder.glob(f"{kind}/*")])
        if stem_of(file).lower().rpartition("_")[2] == kind
        and suffix_of(file) in suffixes
        and not file.name.startswith(".")
    )


def _choose(folder: Path, kind: str, suffixes: tuple[str, ...], split: str | None) -> Path:
    found = _candidates(folder, kind, suffixes)
    of_split = [file for file in found if split and f"{split}_{kind}" in stem_of(file).lower()]
    plain = [file for file in found if stem_of(file).lower() == kind]
    may_take_any = kind == "questions" or split is None
    chosen = plain or of_split or (found if may_take_any else [])
    if kind == "scenes" and of_split:
        chosen = of_split
    return only_file(folder, chosen, kind if may_take_any else f"{split}_{kind}", suffixes)
