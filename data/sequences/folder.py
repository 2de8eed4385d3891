"""A folder of sequences: data.npy and the files beside it, or else a problem of the archives."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.common.errors import InputError, suggest
from progsmith.common.files import read_toml, suffix_of
from progsmith.data.sequences import archive
from progsmith.data.sequences.arrays import Sequences, Sources, checked

FILES = ("data.npy", "labels.npy", "lengths.npy", "features.toml")
_FEATURE_KEYS = ("names", "units", "groups", "numeric")


def recognise(path: Path) -> bool:
    return (path / "data.npy").exists() or archive.recognise(path)


def has_labels(folder: Path) -> bool:
    if _is_archive(folder):
        return archive.has_labels(archive.find_split(folder, "TRAIN"))
    return (folder / "labels.npy").exists()


def read_folder(
    folder: Path,
    *,
    need_labels: bool,
    allow_gaps: bool = False,
    split: archive.Split = "TRAIN",
    like: tuple[bool | None, float] = (None, 0.0),
) -> Sequences:
    """Read a folder. Without `need_labels`, labels.npy is not even opened.

    `like` says what training had: whether its labels were numbers, and its time between frames.
    """
    if _is_archive(folder):
        file = archive.find_split(folder, split)
        return archive.read_archive(file, need_labels=need_labels, allow_gaps=allow_gaps, like=like)
    data, labels, lengths, features = (folder / name for name in FILES)
    about = _read_features(features) if features.exists() else {}
    about["numeric"] = about.get("numeric") if like[0] is None else like[0]
    return checked(
        _read_array(data),
        _read_array(labels) if need_labels else None,
        _read_array(lengths) if lengths.exists() else None,
        **about,
        sources=Sources(*(str(folder / name) for name in FILES)),
        allow_gaps=allow_gaps,
    )


def write_folder(folder: Path, sequences: Sequences) -> None:
    data, labels, lengths, features = (folder / name for name in FILES)
    folder.mkdir(parents=True, exist_ok=True)
    np.save(data, sequences.frames)
    np.save(lengths, sequences.lengths)
    if sequences.labels is not None:
        np.save(labels, sequences.labels)

    def toml(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    lines = [f"names = {toml(sequences.names)}", f"units = {toml(sequences.units)}", "", "[groups]"]
    lines += [f"{toml(group)} = {toml(columns)}" for group, columns in sequences.groups.items()]
    features.write_text("\n".join(lines) + "\n", encoding="utf-8")


def fingerprints(sequences: Sequences) -> dict[str, str]:
    """Fingerprint what was read from each file."""

    def of(array: Any) -> str:
        digest = hashlib.sha256(f"{array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).view(np.uint8).data)
        return digest.hexdigest()

    features = np.array([ascii((sequences.names, sequences.groups))])
    parts = sequences.frames, sequences.labels, sequences.lengths, features
    return dict(zip(FILES, map(of, parts), strict=True))


def _is_archive(path: Path) -> bool:
    if path.is_file():
        return suffix_of(path) in archive.SUFFIXES
    return path.is_dir() and not (path / "data.npy").exists() and archive.recognise(path)


def _read_array(path: Path) -> NDArray[Any]:
    try:
        # Mapping checks the header against the file's size before any memory is taken.
        return np.array(np.lib.format.open_memmap(path, mode="r"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except Exception as error:  # NumPy's header parser lets several kinds through.
        if "Python objects" in str(error) or path.read_bytes()[:1] == b"\x80":
            raise InputError(
                f"{path}: holds pickled Python objects, which are never loaded. Save a plain "
                "array, with uneven sequences padded and their lengths in lengths.npy."
            ) from None
        raise InputError(f"{path}: cut short, or not a .npy file ({error})") from None


def _read_features(path: Path) -> dict[str, Any]:
    features = {key.lower(): value for key, value in read_toml(path).items()}
    for key in features:
        if key not in _FEATURE_KEYS:
            raise InputError(f"{path}: unknown key '{key}'. {suggest(key, _FEATURE_KEYS)}")
    if not isinstance(features.get("numeric", False), bool):
        raise InputError(f"{path}: 'numeric' must be true or false")
    return features
