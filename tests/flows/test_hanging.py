import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NewType

import pytest

import progsmith

Numbers = NewType("Numbers", list)
SETTINGS = {"neighbour.enabled": False, "predictor.width": 8, "validation.holdout": 0}
IMPATIENT = {"modules.timeout": 0.5}
HUNG = r"test_hanging.py, line \d+: module 'total' had not returned .* {} ran out, on input {}\b"


def language_that(hangs):
    language = progsmith.Language("hangs", input=Numbers, answers=[int], settings=SETTINGS)

    @language.module
    def total(numbers: Numbers) -> int:
        while not numbers:
            hangs()
        return sum(numbers)

    return language


def folder_with(folder, empty):
    """The trial of the modules sees input 10, but not 11."""
    (folder / "inputs").mkdir()
    for at in range(10, 40):
        (folder / "inputs" / f"{at}.json").write_text(json.dumps([at] * (at != empty)))
    rows = [{"question": "Total?", "input": at, "answer": at} for at in range(10, 40)]
    (folder / "questions.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder


@pytest.mark.skipif(sys.platform == "win32", reason="no signal cuts a sleep short")
def test_time_ends_the_trial_of_a_module_that_sleeps(cli, tmp_path):
    (tmp_path / "sleeps.py").write_text(
        "import time, progsmith\n"
        "language = progsmith.Language('sleeps', input=list)\n"
        "@language.module\n"
        "def total(numbers: list) -> int: return time.sleep(3600)\n"
    )
    words = "learn", folder_with(tmp_path, None), "--language=sleeps.py", "--time=1"
    message = cli(*words, cwd=tmp_path, status=2).stderr
    assert "line 3: module 'total'" in message and "--time ran out, on input 10" in message


def test_check_stops_a_loop_on_any_thread(tmp_path):
    given = {"language": language_that(int), "settings": IMPATIENT}
    with ThreadPoolExecutor() as threads:
        checking = threads.submit(progsmith.check, folder_with(tmp_path, 10), **given)
    with pytest.raises(progsmith.InputError, match=HUNG.format("modules.timeout", 10)):
        checking.result()


def test_a_module_that_hangs_on_a_worker_or_in_answering_is_named(tmp_path, prefect_url):
    given = {"language": language_that(partial(time.sleep, 1)), "store": tmp_path / "store"}
    data, message = folder_with(tmp_path, 11), HUNG.format("modules.timeout", 11)
    with pytest.raises(progsmith.InputError, match=message):
        progsmith.learn(data, workers=1, settings=IMPATIENT, **given)
    with pytest.raises(progsmith.InputError, match=message):
        progsmith.load("hangs", **given).predict(data)
