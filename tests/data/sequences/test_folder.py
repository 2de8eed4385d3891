import pickle

import numpy as np
import pytest

from progsmith.common.errors import InputError
from progsmith.data.sequences.folder import read_folder, write_folder
from progsmith.languages.sequences.generate import mice
from progsmith.languages.sequences.schema import SeriesSchema

DATA = mice(12, seed=0)


def with_value(value):
    frames = DATA.frames.astype(float)
    frames[3, 2, 1] = value
    return frames


@pytest.fixture
def folder(tmp_path):
    write_folder(tmp_path, DATA)
    return tmp_path


def test_a_written_folder_reads_back(folder):
    data = read_folder(folder, need_labels=True)
    assert (data.frames == DATA.frames).all()
    assert (data.labels == DATA.labels).all()
    assert (data.lengths == DATA.lengths).all()
    assert (data.names, data.groups) == (DATA.names, DATA.groups)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "data.npy",
            with_value(np.nan),
            "example 3, frame 2, feature 'own_speed': the value is nan",
        ),
        ("data.npy", with_value(-np.inf), "the value is -inf"),
        ("data.npy", with_value(1e300), "the value is 1e"),
        ("data.npy", np.zeros((12, 5)), "expected examples x frames x features"),
        ("data.npy", np.full((12, 20, 5), "a"), "expected real numbers"),
        ("data.npy", np.array([[1], [1, 2]], object), "pickled"),
        ("data.npy", pickle.dumps([1]), "pickled"),
        ("data.npy", b"", "not a .npy file"),
        ("labels.npy", np.zeros(11), r"shape \(11,\) does not match"),
        ("labels.npy", np.zeros((12, 19)), r"\(12, 20\) for one on each frame"),
        ("labels.npy", np.r_[np.zeros(11), np.nan], "example 11: nan is not a class"),
        ("labels.npy", np.ones(12, int), "every label is 1"),
        ("lengths.npy", np.ones(5), "expected 12 whole numbers"),
        ("lengths.npy", np.arange(12), "example 0: length 0"),
        ("lengths.npy", np.full(12, 21), "from 1 to 20"),
        ("features.toml", b"[groups]\nspeed = [1, 5]", "group 'speed' has index 5"),
        ("features.toml", b"[groups]\nspeed = [-1]", "numbered 0 to 4"),
        ("features.toml", b"[groups]\nspeed = []", "one feature or more"),
        ("features.toml", b"names = ['a']", "1 names, but the data has 5"),
        ("features.toml", b"names = ['a', 'b', 'c', 'd', 'a']", "two features are named 'a'"),
        ("features.toml", b"[group]", "Did you mean 'groups'"),
        ("features.toml", b"[groups", "not valid TOML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_named_with_the_cause(folder, name, content, message):
    if isinstance(content, bytes):
        (folder / name).write_bytes(content)
    else:
        np.save(folder / name, content)
    with pytest.raises(InputError, match=message) as caught:
        SeriesSchema.of(read_folder(folder, need_labels=True))
    assert name in str(caught.value)


def test_a_file_that_is_cut_short_is_named(folder):
    (folder / "data.npy").write_bytes((folder / "data.npy").read_bytes()[:500])
    with pytest.raises(InputError, match=r"data\.npy: cut short"):
        read_folder(folder, need_labels=True)


def test_padding_may_hold_anything(folder):
    np.save(folder / "data.npy", np.where(DATA.real[..., None], DATA.frames, np.nan))
    np.save(folder / "labels.npy", np.where(DATA.real, np.arange(20) % 2, np.nan))
    data = read_folder(folder, need_labels=True)
    schema = SeriesSchema.of(data)
    assert (schema.classes, schema.high) == ([0, 1], SeriesSchema.of(DATA).high)
    assert np.isfinite(schema.standardised(data)).all()


def test_labels_are_needed_only_when_asked_for(folder):
    (folder / "labels.npy").unlink()
    assert read_folder(folder, need_labels=False).labels is None
    with pytest.raises(InputError, match=r"labels\.npy: No such file"):
        read_folder(folder, need_labels=True)


def test_groups_may_name_their_features(folder):
    (folder / "features.toml").write_text("names = ['a', 'b', 'c', 'd', 'e']\ngroups.g = ['e', 1]")
    assert read_folder(folder, need_labels=True).groups == {"g": (4, 1)}
