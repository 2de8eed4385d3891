"""Run many programs on many scenes at once, with each set of objects as one bit mask.

Every value is an integer: a mask, an object's position, a count, a truth, or the position of an
attribute value. The tables come from calling the plain modules, so the two cannot drift apart.
"""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from progsmith.common.arrays import Floats, Integers
from progsmith.common.compiled import compiled
from progsmith.data.answers import Answer, same_answer
from progsmith.languages.interpreter import Grader, Interpreter
from progsmith.languages.language import Schema
from progsmith.languages.module import Undefined
from progsmith.languages.program import EMPTY, Packed
from progsmith.languages.scenes.modules import (
    INTEGER,
    TRUTH,
    Op,
    scene_library,
    scene_modules,
    value_type,
)
from progsmith.languages.scenes.scene import MAX_OBJECTS, Scene

_UNDEFINED = -1
_SEVERAL = -2  # Several values are the one answer, as "7" and "07" are.
_SHARED_STACKS = 4096  # Graders on the same scenes share their tables, and are sent as one.


@dataclass(frozen=True)
class SceneGrader:
    """The tables of one triplet's scenes."""

    code: Integers
    """[module] -> its op, its row in `masks` or `tables`, and its row in `expected`."""
    masks: Integers
    """[row, scene] -> the objects that pass a filter."""
    tables: Integers
    """[row, scene, object] -> what a module of one object gives."""
    expected: Integers
    """[answer type, scene] -> the right answer as a value of that type."""

    def __call__(self, programs: Packed) -> Floats:
        return _grade(programs, self.code, self.masks, self.tables, self.expected)


class SceneTables:
    """Makes the grader of any triplet on these scenes. A scene is tabulated when first needed."""

    def __init__(self, schema: Schema, scenes: Mapping[str, Scene]) -> None:
        self._schema, self._scenes = schema, scenes
        self._width = max([1, *(len(scene.objects) for scene in scenes.values())])
        self._values: dict[str, list[object]] = {
            INTEGER: list(range(MAX_OBJECTS + 1)),
            TRUTH: [False, True],
        }
        # From these scenes, which may hold values that the training scenes did not.
        things = [thing for scene in scenes.values() for thing in scene.objects]
        for name in schema["attributes"]:
            self._values[value_type(name)] = [*sorted({t[name] for t in things if name in t})]
        modules = list(scene_modules(schema))
        self._masked = [module for module in modules if module.op in (Op.MASK, Op.FILTER)]
        self._tabled = [module for module in modules if module.op in (Op.LOOK_UP, Op.QUERY)]
        rows = {m.name: row for part in (self._masked, self._tabled) for row, m in enumerate(part)}
        kinds = {kind: row for row, kind in enumerate(self._values)}
        code = [(m.op, rows.get(m.name, 0), kinds.get(m.gives, 0)) for m in modules]
        self._code = np.array([(0, 0, 0), *code], np.int64)
        self._tabulate = functools.cache(self._tabulate_scene)
        self._stack = functools.lru_cache(_SHARED_STACKS)(self._stack_scenes)
        self._encode = functools.cache(self._encode_answer)

    def __call__(self, names: Sequence[str], answers: Sequence[Answer]) -> Grader:
        expected = np.stack([self._encode(answer) for answer in answers], 1)
        if expected.min() == _SEVERAL:
            return Interpreter.of(scene_library(self._schema), self._scenes, names, answers)
        return SceneGrader(self._code, *self._stack(tuple(names)), expected)

    def _stack_scenes(self, names: tuple[str, ...]) -> tuple[Integers, Integers]:
        masks, tables = zip(*map(self._tabulate, names), strict=True)
        return np.stack(masks, 1), np.stack(tables, 1)

    def _tabulate_scene(self, name: str) -> tuple[Integers, Integers]:
        scene = self._scenes[name]
        everything = frozenset(range(len(scene.objects)))
        masks = [_mask(m.function(scene, *[everything] * len(m.takes))) for m in self._masked]
        tables = np.full((len(self._tabled), self._width), _UNDEFINED, np.int64)
        for table, module in zip(tables, self._tabled, strict=True):
            encode = self._values[module.gives].index if module.op is Op.QUERY else _mask
            for anchor in everything:
                with contextlib.suppress(Undefined):
                    table[anchor] = encode(module.function(scene, anchor))
        return np.array(masks, np.int64), tables

    def _encode_answer(self, answer: Answer) -> Integers:
        positions = []
        for values in self._values.values():
            right = [at for at, value in enumerate(values) if same_answer(value, answer)]
            positions.append(_SEVERAL if right[1:] else min(right, default=_UNDEFINED))
        return np.array(positions, np.int64)


def _mask(objects: frozenset[int]) -> int:
    return sum(1 << position for position in objects)


@compiled
def _grade(
    programs: Packed, code: Integers, masks: Integers, tables: Integers, expected: Integers
) -> Floats:
    scenes = masks.shape[1]
    accuracies = np.empty(len(programs))
    stack = np.zeros((programs.shape[1] + 1, scenes), np.int64)
    failed = np.empty(scenes, np.int64)  # Negative once a step had no value.
    for index in range(len(programs)):
        failed[:] = 0
        top = -1
        for position in range(programs.shape[1] - 1, -1, -1):
            module = programs[index, position]
            if module == EMPTY:
                continue
            op, row = code[module, 0], code[module, 1]
            # Each branch has its own loop over the scenes, so that it can use vector instructions.
            if op == Op.MASK:
                top += 1
                for s in range(scenes):
                    stack[top, s] = masks[row, s]
            elif op == Op.FILTER:
                for s in range(scenes):
                    stack[top, s] &= masks[row, s]
            elif op == Op.UNIQUE:
                for s in range(scenes):
                    bits = stack[top, s]
                    single = (bits != 0) & (bits & (bits - 1) == 0)
                    failed[s] |= single - 1
                    stack[top, s] = _count_bits(bits - 1) * single
            elif op in (Op.LOOK_UP, Op.QUERY):
                for s in range(scenes):
                    value = tables[row, s, np.uint64(stack[top, s])]
                    failed[s] |= value
                    stack[top, s] = max(value, 0)
            elif op == Op.COUNT:
                for s in range(scenes):
                    stack[top, s] = _count_bits(stack[top, s])
            elif op == Op.EXIST:
                for s in range(scenes):
                    stack[top, s] = stack[top, s] != 0
            else:
                top -= 1
                for s in range(scenes):
                    stack[top, s] = _combine(op, stack[top + 1, s], stack[top, s])
        kind = code[programs[index, 0], 2]
        ran = right = 0
        for s in range(scenes):
            ran += failed[s] >= 0
            right += (failed[s] >= 0) & (stack[0, s] == expected[kind, s])
        accuracies[index] = right / scenes if ran else np.nan
    return accuracies


@compiled
def _combine(op: int, first: int, second: int) -> int:
    if op == Op.UNION:
        return first | second
    if op == Op.INTERSECT:
        return first & second
    if op == Op.EQUAL:
        return int(first == second)
    return int(first < second if op == Op.LESS else first > second)


@compiled
def _count_bits(bits: int) -> int:
    """Sum neighbouring bits, then pairs, then bytes. LLVM turns this into one instruction."""
    word = np.uint64(bits)
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))
