import pytest

from progsmith.data.recordings.load import read_recordings
from progsmith.data.recordings.truth import truths_of
from progsmith.jobs.series.poses.settings import pose_settings


class Folder:
    """A data folder to fill, and the ways to read it."""

    def __init__(self, path):
        self.path, self.notes = path, []

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def poses(self, name="trial.csv", frames=300, animals=()):
        """Write DeepLabCut's tracks of animals that move one pixel to the right in each frame."""
        count = len(animals) or 1
        rows = [
            "scorer" + ",DLC" * 6 * count,
            *(["individuals" + "".join(f",{animal}" * 6 for animal in animals)] if animals else []),
            "bodyparts" + ",nose,nose,nose,tail,tail,tail" * count,
            "coords" + ",x,y,likelihood" * 2 * count,
        ]
        for at in range(frames):
            cells = (f",{at + 20.5},{50 * n},0.9,{at + 0.5},{50 * n},0.9" for n in range(count))
            rows.append(f"{at}{''.join(cells)}")
        return self.write(f"poses/{name}", "\n".join(rows) + "\n")

    def recordings(self, settings=None):
        return read_recordings(self.path, pose_settings(settings or {}), self.notes)

    def tracks(self, settings=None):
        [recording] = self.recordings(settings)
        return recording.tracks

    def truth(self, settings=None):
        [truth] = self.truths(settings)
        return truth

    def truths(self, settings=None):
        return truths_of(self.recordings(settings), pose_settings(settings or {}), self.notes)

    def said(self, text):
        return any(text in note for note in self.notes)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
