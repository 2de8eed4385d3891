"""Several people's labels of one recording."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import progsmith
from progsmith import InputError

FPS = {"poses.fps": 30}
SPANS = {"rater_a": (30, 60), "rater_b": (40, 70), "rater_c": (50, 90)}
ON = {
    name: (first <= np.arange(300)) & (np.arange(300) < after)
    for name, (first, after) in SPANS.items()
}


def in_a_column(folder):
    rows = (f"{name},dig,{first},{after - 1}\n" for name, (first, after) in SPANS.items())
    folder.write("labels/trial.csv", "Annotator,label,start_frame,stop_frame\n" + "".join(rows))


def in_rows_of_frames(folder):
    rows = (f"{at},{name},{int(flag)}\n" for name, on in ON.items() for at, flag in enumerate(on))
    folder.write("labels/trial.csv", "frame,rater,dig\n" + "".join(rows))


def in_a_column_each(folder):
    rows = (
        ",".join("dig" if flag else "none" for flag in row)
        for row in zip(*ON.values(), strict=True)
    )
    folder.write("labels/trial.csv", "\n".join([",".join(ON), *rows, ""]))


def in_a_folder_each(folder):
    for name, (first, after) in SPANS.items():
        folder.write(
            f"labels/{name}/trial.csv", f"label,start,stop\ndig,{first / 30},{after / 30}\n"
        )


@pytest.mark.parametrize(
    "write", [in_a_column, in_rows_of_frames, in_a_column_each, in_a_folder_each]
)
def test_the_majority_counts_unless_one_is_chosen_and_their_agreement_is_shown(folder, write):
    folder.poses()
    write(folder)
    assert np.flatnonzero(folder.truth(FPS).of(0, "dig")).tolist() == list(range(40, 70))
    assert folder.said("labels.rater chooses one")
    assert (folder.truth(FPS | {"labels.rater": "Rater C"}).of(0, "dig") == ON["rater_c"]).all()
    first, *others = progsmith.check(folder.path, fps=30)["raters"]
    assert (first["raters"], first["f1"], len(others)) == ("rater_a and rater_b", 2 / 3, 2)
    assert first["kappa"] == pytest.approx(cohen_kappa_score(ON["rater_a"], ON["rater_b"]))


def test_an_unknown_rater_lists_those_found(folder):
    folder.poses()
    in_a_column(folder)
    with pytest.raises(InputError, match=r"no rater is named 'z'. Found: 'rater_a'"):
        folder.truth(FPS | {"labels.rater": "z"})
