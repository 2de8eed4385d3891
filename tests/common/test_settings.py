import pytest

from progsmith import InputError
from progsmith.common.settings import configure, flatten, gather, parse_assignments
from progsmith.jobs.questions.settings import PRESETS
from progsmith.search.questions.settings import QuestionSettings


def configured(changes):
    return configure(QuestionSettings(), changes, PRESETS)


def test_text_becomes_the_type_of_the_default():
    settings = configured(
        parse_assignments(["Graph.Steps=7", "lexicon.ban_idle=Off", "pools.review=1"])
    )
    assert (settings.graph.steps, settings.lexicon.ban_idle, settings.pools.review) == (
        7,
        False,
        1.0,
    )


def test_a_change_outranks_the_preset_in_any_order():
    settings = configured({"graph.steps": 5, "preset": "paper"})
    assert settings.graph.steps == 5
    assert not settings.lexicon.enabled


def test_flattened_settings_come_back_whole():
    settings = configured({"preset": "paper"})
    assert configured(flatten(settings)) == settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"graph.tolerence": 1}, "Did you mean 'graph.tolerance'"),
        ({"tolerance": 1}, "Did you mean 'graph.tolerance'"),
        ({"presett": "paper"}, "Did you mean 'preset'"),
        ({"preset": "papre"}, "Did you mean 'paper'"),
        ({"graph.steps": "many"}, "whole number"),
        ({"graph.steps": 1.5}, "whole number"),
        ({"pools.boundary": "nan"}, "from 0 to 1"),
        ({"pools.batch": 0}, "from 1 to"),
        ({"lexicon.ban_idle": "perhaps"}, "true or false"),
    ],
)
def test_a_bad_setting_is_explained(changes, message):
    with pytest.raises(InputError, match=message):
        configured(changes)


def test_a_config_file_may_come_from_windows(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_bytes("[graph]\r\nsteps = 3\r\n".encode("utf-8-sig"))
    assert gather(path, None, {}) == {"graph.steps": 3}


def test_a_broken_config_file_names_its_line(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text("[graph]\nsteps =\n")
    with pytest.raises(InputError, match=r"settings\.toml.*line 2"):
        gather(path, None, {})
