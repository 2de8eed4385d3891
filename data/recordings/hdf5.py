"""H5 files: SLEAP's analysis file, and the way in to DeepLabCut's.

pandas would unpickle parts of a DeepLabCut file, so both are read with h5py.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.recordings import deeplabcut
from progsmith.data.recordings.tracks import Tracks, blank_out_absurd, check_size


def read_h5(path: Path) -> Tracks:
    import h5py

    files.check_size(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            if "tracks" in file and "node_names" in file:
                return _sleap(path, file)
            for group in file.values():
                if "pandas_type" in group.attrs:
                    return deeplabcut.read_h5(path, group)
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"{path}: cut short, or not an H5 file of DeepLabCut or SLEAP ({error})"
        ) from None
    raise InputError(f"{path}: holds neither DeepLabCut's table nor SLEAP's 'tracks'")


def _sleap(path: Path, file: Any) -> Tracks:
    tracks = file["tracks"]
    axes = _axes(tracks, ["track", "xy", "node", "frame"], file)
    sizes = dict(zip(axes, tracks.shape, strict=True))
    check_size(path, sizes["track"], sizes["node"], sizes["frame"])
    if sizes["xy"] != 2:
        raise InputError(f"{path}: 'tracks' has {sizes['xy']} coordinates, not x and y")
    x, y = tracks[()].transpose([axes.index(axis) for axis in ("xy", "track", "node", "frame")])
    points = np.empty(x.shape, complex)
    points.real, points.imag = x, y
    blank_out_absurd(points)
    confidence = None
    if "point_scores" in file and file["point_scores"].size == points.size:
        axes = _axes(file["point_scores"], ["track", "node", "frame"], file)
        order = [axes.index(axis) for axis in ("track", "node", "frame")]
        confidence = file["point_scores"][()].transpose(order).astype(np.float32)
    animals, parts = _names(file, "track_names", len(x)), _names(file, "node_names", x.shape[1])
    return Tracks(path, "SLEAP H5", animals, parts, points, confidence)


def _axes(array: Any, usual: list[str], file: Any) -> list[str]:
    """Newer files name their axes. Older ones are laid out for MATLAB unless they say not."""
    if "dims" in array.attrs:
        return list(json.loads(array.attrs["dims"]))
    return usual if file.attrs.get("transpose", True) else usual[::-1]


def _names(file: Any, dataset: str, count: int) -> tuple[str, ...]:
    if dataset not in file or len(file[dataset]) != count:
        return tuple(f"{dataset.partition('_')[0]}_{at}" for at in range(count))
    return tuple(bytes(name).decode(errors="replace") for name in file[dataset][()])
