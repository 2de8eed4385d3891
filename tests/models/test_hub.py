import shutil

import pytest
from huggingface_hub import constants

from progsmith import InputError
from progsmith.models.hub import locate_model
from progsmith.search.questions.settings import NeighbourSettings

NAME = NeighbourSettings().model
locate_afresh = locate_model.__wrapped__


@pytest.mark.parametrize("lost", [["tokenizer*", "vocab.txt"], ["1_Pooling/config.json"]])
def test_an_interrupted_download_is_refused_offline_and_finished_online(
    lost, tmp_path, monkeypatch
):
    whole = locate_model(NAME, "model", "off")
    repository = tmp_path / whole.parents[1].name
    shutil.copytree(whole.parents[1] / "refs", repository / "refs")
    folder = shutil.copytree(whole, repository / "snapshots" / whole.name)
    files = [file for pattern in lost for file in folder.glob(pattern)]
    for file in files:
        file.unlink()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    with monkeypatch.context() as offline, pytest.raises(InputError, match="not downloaded yet"):
        offline.setattr(constants, "HF_HUB_OFFLINE", True)
        locate_afresh(NAME, "model", "off")
    assert locate_afresh(NAME, "model", "off") == folder
    assert files and all(file.exists() for file in files)
