"""H5 files, and whose they are.

pandas would unpickle parts of a DeepLabCut file, and sleap-io would bring video and NWB libraries
for the sake of four arrays. So all are read with h5py.
"""

from pathlib import Path

from progsmith.common import files
from progsmith.common.errors import InputError
from progsmith.data.recordings import deeplabcut, sleap
from progsmith.data.recordings.tracks import Tracks


def read_h5(path: Path) -> list[Tracks]:
    import h5py

    files.check_size(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            if "tracks" in file and "node_names" in file:
                return [sleap.read_analysis(path, file)]
            if "instances" in file and "videos_json" in file:
                return list(sleap.read_project(path, file))
            for group in file.values():
                if "pandas_type" in group.attrs:
                    return [deeplabcut.read_h5(path, group)]
    except InputError:
        raise
    except (OSError, LookupError, ValueError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"{path}: cut short, or not an H5 file of DeepLabCut or SLEAP ({error})"
        ) from None
    raise InputError(f"{path}: holds neither DeepLabCut's table nor SLEAP's tracks")
