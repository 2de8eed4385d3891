import json
import shutil

import pytest

import progsmith
from progsmith import InputError
from progsmith.data.answers import normalise
from progsmith.languages.dataset import read_data
from progsmith.languages.scenes.language import language as scenes
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import find_schema


def edit_scenes(folder, change):
    content = json.loads((folder / "scenes.json").read_text())
    change(content["scenes"])
    (folder / "scenes.json").write_text(json.dumps(content))


def test_clevrs_own_layout_pairs_each_split_with_its_scenes(toys, tmp_path):
    for kind in ("questions", "scenes"):
        (tmp_path / kind).mkdir()
    for split in ("train", "val", "test"):
        record = {"question": f"Is this {split}?", "image_index": 0, "answer": "yes"}
        path = tmp_path / "questions" / f"CLEVR_{split}_questions.json"
        path.write_text(json.dumps({"questions": [record]}))
    for split in ("train", "val"):
        shutil.copy(toys / "scenes.json", tmp_path / "scenes" / f"CLEVR_{split}_scenes.json")

    for split in ("train", "val"):
        data = read_data(scenes, tmp_path, need_answers=True, split=split)
        assert data.examples[0].question == f"Is this {split}?"
        assert data.inputs.path.name == f"CLEVR_{split}_scenes.json"
    with pytest.raises(InputError, match="no file named clevr_test_scenes"):
        progsmith.check(tmp_path / "questions" / "CLEVR_test_questions.json")


def test_a_missing_scene_is_named_with_its_line(data):
    edit_scenes(data, lambda found: found.pop(2))
    with pytest.raises(InputError, match=r"questions\.jsonl, line 21: input 2 is not in"):
        progsmith.check(data)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda found: found[3].pop("objects"), "scene 3: 'objects' must be a list"),
        (lambda found: found[3].update(image_index=2), "scene 2: two scenes"),
        (lambda found: found[3].update(objects=[{}] * 64), "scene 3: 64 objects; the limit is 63"),
        (lambda found: found[3]["relationships"]["left"].pop(), "scene 3: relation 'left'"),
        (lambda found: found[3]["relationships"]["left"][1].append(99), "'left' of object 1"),
    ],
)
def test_a_bad_scene_is_named(data, change, message):
    edit_scenes(data, change)
    with pytest.raises(InputError, match=message):
        progsmith.check(data)


def test_modules_come_from_the_users_own_attributes(tmp_path):
    animals = [{"Species": "Cat", "legs": 4, "x": 0.5}, {"species": "hen", "legs": 2, "x": 1.5}]
    scene = {"objects": animals, "relations": {"next to": [[1.0], ["0"]]}}
    (tmp_path / "scenes.json").write_text(json.dumps([scene]))
    (tmp_path / "Questions.CSV").write_text("question,input\nWho?,0\n")
    found = progsmith.check(tmp_path)
    assert found["attributes"] == {"legs": ["2", "4"], "species": ["cat", "hen"]}
    assert found["relations"] == ["next_to"]


def test_real_clevr_gives_its_forty_modules(shared_data):
    found = progsmith.check(shared_data / "clevr" / "valid")
    assert (found["modules"], found["examples"], found["inputs"]) == (40, 1000, 100)


def test_true_clevr_programs_give_the_official_answers(shared_data):
    data = read_data(scenes, shared_data / "clevr" / "valid", need_answers=True)
    library = scene_library(find_schema(data.inputs.values()))
    gold = (shared_data / "clevr" / "gold" / "valid.jsonl").read_text().splitlines()
    for example, line in zip(data.examples, gold, strict=True):
        value = library.run(library.parse(json.loads(line)["program"]), data.inputs[example.input])
        assert normalise(value) == normalise(example.answer)


def test_generation_follows_the_seed_and_spares_existing_files(toys, tmp_path):
    again = progsmith.generate("scenes", tmp_path / "again", size=900, seed=1)
    assert (again / "questions.jsonl").read_text() == (toys / "questions.jsonl").read_text()
    with pytest.raises(InputError, match="not empty"):
        progsmith.generate("scenes", again)


def test_the_scenes_of_another_split_are_refused(tmp_path):
    def write(kind, split, **record):
        record |= {"image_index": 0, "image_filename": f"TOY_{split}_0.png"}
        (tmp_path / f"{kind}.json").write_text(json.dumps({kind: [record]}))

    write("questions", "valA", question="Any?", answer="no")
    write("scenes", "valA", objects=[])
    assert len(read_data(scenes, tmp_path, need_answers=True).examples) == 1
    write("scenes", "valB", objects=[])
    with pytest.raises(InputError, match=r"question 1: it is about TOY_valA_0.* is TOY_valB_0"):
        read_data(scenes, tmp_path, need_answers=True)
