"""Sample data: toys on a table, and questions about them. The programs are not written out."""

import json
import random
from pathlib import Path
from typing import Any, NamedTuple

from progsmith.languages.module import Undefined
from progsmith.languages.scenes.modules import scene_library
from progsmith.languages.scenes.scene import Scene

# Each value with the words for it. The learner has to find out what the synonyms mean.
_WORDS = {
    "size": {"small": ["small", "little"], "large": ["large", "big"]},
    "color": {color: [color] for color in ["blue", "green", "orange", "red", "white", "yellow"]},
    "material": {"plastic": ["plastic"], "wood": ["wooden", "timber"]},
    "shape": {"ball": ["ball", "marble"], "cone": ["cone"], "cube": ["cube", "brick"]},
}
# Each relation with its words, its axis and its direction.
_RELATIONS = {
    "left": ("left of", 0, -1),
    "right": ("right of", 0, 1),
    "front": ("in front of", 1, -1),
    "behind": ("behind", 1, 1),
}
_COMPARISONS = {"greater_than": "more", "less_than": "fewer"}
_QUESTIONS_PER_SCENE = 10


class _Phrase(NamedTuple):
    text: str
    program: str


def generate(folder: Path, size: int, seed: int) -> None:
    """Write `size` questions."""
    rng = random.Random(seed)
    attributes = {attribute: list(values) for attribute, values in _WORDS.items()}
    library = scene_library({"attributes": attributes, "relations": list(_RELATIONS)})
    scenes: list[Scene] = []
    lines: list[str] = []
    while len(lines) < size:
        if len(lines) == len(scenes) * _QUESTIONS_PER_SCENE:
            scenes.append(_scene(rng))
        question = _Asker(rng, scenes[-1]).question()
        try:
            value = library.run(library.parse_trusted(question.program), scenes[-1])
        except Undefined:
            continue
        if value or rng.random() < 0.5:  # Left alone, "no" and 0 would be most of the answers.
            answer = ("yes" if value else "no") if isinstance(value, bool) else str(value)
            row = {"question": question.text, "input": len(scenes) - 1, "answer": answer}
            lines.append(json.dumps(row) + "\n")
    records: list[dict[str, Any]] = [
        {"image_index": index, "objects": scene.objects, "relationships": scene.relations}
        for index, scene in enumerate(scenes)
    ]
    (folder / "scenes.json").write_text(json.dumps({"scenes": records}), encoding="utf-8")
    (folder / "questions.jsonl").write_text("".join(lines), encoding="utf-8")


def _scene(rng: random.Random) -> Scene:
    places = [(rng.random(), rng.random()) for _ in range(rng.randint(4, 9))]
    objects = tuple(
        {name: rng.choice([*values]) for name, values in _WORDS.items()} for _ in places
    )
    relations = {
        name: tuple(
            tuple(at for at, other in enumerate(places) if (other[axis] - place[axis]) * sign > 0)
            for place in places
        )
        for name, (_, axis, sign) in _RELATIONS.items()
    }
    return Scene(objects, relations)


class _Asker:
    def __init__(self, rng: random.Random, scene: Scene) -> None:
        self._rng, self._scene = rng, scene

    def question(self) -> _Phrase:
        attribute = self._rng.choice([*_WORDS])
        comparison, word = self._rng.choice([*_COMPARISONS.items()])
        one, other = self._one(1, hidden=attribute), self._one(0, hidden=attribute)
        some, plain, more = self._some(1), self._some(0), self._some(0)
        query = f"query_{attribute}"
        forms = [
            (f"What {attribute} is {one.text}?", f"{query}({one.program})"),
            (f"What is the {attribute} of {one.text}?", f"{query}({one.program})"),
            (f"How many {some.text} are there?", f"count({some.program})"),
            (f"Are there any {some.text}?", f"exist({some.program})"),
            (
                f"How many things are {plain.text} or {more.text}?",
                f"count(union({plain.program}, {more.program}))",
            ),
            (
                f"Are there {word} {plain.text} than {more.text}?",
                f"{comparison}(count({plain.program}), count({more.program}))",
            ),
            (
                f"Do {other.text} and {one.text} have the same {attribute}?",
                f"equal_{attribute}({query}({other.program}), {query}({one.program}))",
            ),
            (
                f"How many other things have the same {attribute} as {one.text}?",
                f"count(same_{attribute}({one.program}))",
            ),
        ]
        return _Phrase(*self._rng.choice(forms))

    def _one(self, depth: int, hidden: str = "") -> _Phrase:
        described = self._describe(self._rng.randint(2, 3), "", depth, hidden)
        return _Phrase(f"the {described.text}", f"unique({described.program})")

    def _some(self, depth: int) -> _Phrase:
        return self._describe(self._rng.randint(1, 2), "s", depth, "")

    def _describe(self, details: int, plural: str, depth: int, hidden: str) -> _Phrase:
        thing = self._rng.choice(self._scene.objects)
        chosen = self._rng.sample([name for name in _WORDS if name != hidden], details)
        named = [name for name in _WORDS if name in chosen]
        words = [self._rng.choice(_WORDS[name][thing[name]]) for name in named]
        text, program = " ".join(words + ["thing"] * ("shape" not in named)) + plural, "scene"
        if depth and self._rng.random() < 0.5:
            relation, anchor = self._rng.choice([*_RELATIONS]), self._one(depth - 1)
            text = f"{text} {_RELATIONS[relation][0]} {anchor.text}"
            program = f"relate[{relation}]({anchor.program})"
        for name in reversed(named):
            program = f"filter_{name}[{thing[name]}]({program})"
        return _Phrase(text, program)
