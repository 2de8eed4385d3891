"""Compile a graph for the CPU, by running its rules' meanings on registers instead of numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from progsmith.languages.differentiable.grammar import Vector
from progsmith.languages.differentiable.layout import Layout
from progsmith.languages.sequences.training import kernel
from progsmith.languages.sequences.training.examples import Batch
from progsmith.languages.sequences.windows import OFFERED, Window

_Operation = tuple[int, int, int, int]


class CompiledGraph:
    def __init__(self, layout: Layout, windows: Sequence[Window], features: int) -> None:
        first_columns = {window: at * features for at, window in enumerate([*windows, OFFERED])}
        recorder = _Recorder(first_columns)
        output = layout.evaluate(range(layout.size), _Reader(recorder), recorder.mix)
        self._tape = kernel.Tape(
            np.array(recorder.step, np.uint32).reshape(-1, 4),
            np.array(recorder.readout, np.uint32).reshape(-1, 4),
            np.array(recorder.held, np.uint32),
            np.array(recorder.updated, np.uint32),
            np.array(output.registers, np.uint32),
            recorder.registers,
        )

    def outputs(self, values: Vector, batch: Batch) -> NDArray[np.float32]:
        """Return the logits: labelled positions x classes x examples."""
        return kernel.outputs(self._tape, values, batch)

    def gradient(self, values: Vector, batch: Batch) -> Vector:
        return kernel.gradient(self._tape, values, batch)


class _Recorder:
    def __init__(self, first_columns: dict[Window, int]) -> None:
        self.first_columns = first_columns
        self.step: list[_Operation] = []
        self.readout: list[_Operation] = []
        self.section = self.readout
        self.held: list[int] = []
        self.updated: list[int] = []
        self.registers = 0

    def allocate(self, count: int) -> "_Value":
        self.registers += count
        return _Value(self, range(self.registers - count, self.registers))

    def elementwise(self, code: int, left: "_Value", right: "_Value") -> "_Value":
        """Record one operation for each class. A value of one number is broadcast."""
        result = self.allocate(max(len(left.registers), len(right.registers)))
        for at, target in enumerate(result.registers):
            self.section.append((code, target, left.at(at), right.at(at)))
        return result

    def linear(
        self, parameters: range, columns: Sequence[int], registers: Sequence[int], width: int
    ) -> "_Value":
        sources = [(kernel.ADD_FEATURE, column) for column in columns]
        sources += [(kernel.ADD_SCALED, register) for register in registers]
        result = self.allocate(width)
        for at, target in enumerate(result.registers):
            row = parameters[at * (len(sources) + 1) :]
            self.section.append((kernel.CONSTANT, target, row[len(sources)], 0))
            self.section += [(c, target, p, s) for p, (c, s) in zip(row, sources, strict=False)]
        return result

    def mix(self, weights: range, values: Sequence["_Value"]) -> "_Value":
        result = self.allocate(len(values[0].registers))
        for at, target in enumerate(result.registers):
            self.section.append((kernel.ZERO, target, 0, 0))
            for weight, value in zip(weights, values, strict=True):
                self.section.append((kernel.ADD_SCALED, target, weight, value.at(at)))
        return result


@dataclass(frozen=True)
class _Value:
    recorder: _Recorder
    registers: range

    def at(self, position: int) -> int:
        return self.registers[position % len(self.registers)]

    def __add__(self, other: "_Value") -> "_Value":
        return self.recorder.elementwise(kernel.SUM, self, other)

    def __sub__(self, other: "_Value") -> "_Value":
        return self.recorder.elementwise(kernel.DIFFERENCE, self, other)

    def __mul__(self, other: "_Value") -> "_Value":
        return self.recorder.elementwise(kernel.PRODUCT, self, other)

    def sigmoid(self) -> "_Value":
        return self.recorder.elementwise(kernel.SIGMOID, self, self)

    def relu(self) -> "_Value":
        return self.recorder.elementwise(kernel.RELU, self, self)


@dataclass(frozen=True)
class _Reader:
    recorder: _Recorder
    first_column: int = 0
    accumulator: Sequence[int] = ()
    windows: dict[Window, "_Reader"] = field(default_factory=dict)

    def affine(self, parameters: range, columns: Sequence[int], width: int) -> _Value:
        shifted = [self.first_column + column for column in columns]
        return self.recorder.linear(parameters, shifted, self.accumulator, width)

    def columns(self, columns: Sequence[int]) -> _Value:
        result = self.recorder.allocate(len(columns))
        for target, column in zip(result.registers, columns, strict=True):
            self.recorder.section.append((kernel.FEATURE, target, 0, self.first_column + column))
        return result

    def dense(self, parameters: range, values: _Value, width: int) -> _Value:
        return self.recorder.linear(parameters, (), values.registers, width)

    def window(self, window: Window) -> "_Reader":
        reader = _Reader(self.recorder, self.recorder.first_columns[window])
        return self.windows.setdefault(window, reader)

    def fold(self, body: Callable[[Any], _Value], width: int) -> _Value:
        recorder = self.recorder
        accumulator = recorder.allocate(width)
        recorder.section = recorder.step
        recorder.updated += body(_Reader(recorder, 0, accumulator.registers)).registers
        recorder.held += accumulator.registers
        recorder.section = recorder.readout
        return accumulator
