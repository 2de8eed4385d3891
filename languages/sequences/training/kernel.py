"""Run a tape forwards and backwards over a batch. Its twin is benchmarks/reference/sequences.py.

A register holds one number for every example, so each operation is one SIMD loop, and the cost
of interpreting it is shared by the whole batch.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from progsmith.common.compiled import vectorised
from progsmith.languages.sequences.runtime import ACCUMULATOR_LIMIT
from progsmith.languages.sequences.training.examples import Batch

_Floats = NDArray[np.float32]
_Indices = NDArray[np.uint32]

# An operation is (code, target, a, b). For the first four, `a` is the place of a trained number.
ADD_FEATURE, ADD_SCALED, CONSTANT, ZERO = range(4)
SUM, DIFFERENCE, PRODUCT, SIGMOID, RELU, FEATURE = range(4, 10)

_0, _1, _LIMIT = np.float32(0), np.float32(1), np.float32(ACCUMULATOR_LIMIT)
_TINY = np.float32(1e-20)


class Tape(NamedTuple):
    step: _Indices
    """The bodies of all the folds, run once for each frame."""
    readout: _Indices
    """The rest of the graph, run once for each labelled position."""
    held: _Indices
    """The registers of the folds' accumulators."""
    updated: _Indices
    """The registers in which `step` leaves their next values."""
    outputs: _Indices
    registers: int


@vectorised
def outputs(tape: Tape, values: _Floats, batch: Batch) -> _Floats:
    """Return the logits: labelled positions x classes x examples."""
    positions, lanes = batch.labels.shape
    registers = np.empty((tape.registers, lanes), np.float32)
    states = _run_folds(tape, values, batch, registers)
    result = np.empty((positions, len(tape.outputs), lanes), np.float32)
    for position in range(positions):
        _load(tape.held, states[len(states) - positions + position], registers)
        _forward(tape.readout, values, batch.summaries[position], registers)
        for output, register in enumerate(tape.outputs):
            for lane in range(lanes):
                result[position, output, lane] = registers[register, lane]
    return result


@vectorised
def gradient(tape: Tape, values: _Floats, batch: Batch) -> _Floats:
    """Return the gradient of the weighted cross-entropy, or of half the squared error.

    Only the accumulators are stored for each frame. The rest is computed again on the way back,
    which keeps the registers in cache.
    """
    positions, lanes = batch.labels.shape
    result = np.zeros_like(values)
    registers = np.empty((tape.registers, lanes), np.float32)
    slopes = np.zeros_like(registers)
    states = _run_folds(tape, values, batch, registers)
    state_slopes = np.zeros_like(states)
    for position in range(positions):
        time, inputs = len(states) - positions + position, batch.summaries[position]
        _load(tape.held, states[time], registers)
        _forward(tape.readout, values, inputs, registers)
        _loss_slopes(tape.outputs, registers, batch, position, slopes)
        _backward(tape.readout, values, inputs, registers, slopes, result)
        _drain(tape.held, slopes, state_slopes[time])
    for time in range(len(states) - 2 if len(tape.held) else -1, -1, -1):
        _load(tape.held, states[time], registers)
        _forward(tape.step, values, batch.frames[time], registers)
        for state, register in enumerate(tape.updated):
            for lane in range(lanes):
                slope = state_slopes[time + 1, state, lane]
                # A fading slope would turn subnormal, and make each operation far slower.
                slope = _0 if abs(slope) < _TINY else slope
                real = time < batch.lengths[lane]
                free = abs(registers[register, lane]) <= _LIMIT
                slopes[register, lane] += slope if real & free else _0
                state_slopes[time, state, lane] += _0 if real else slope
        _backward(tape.step, values, batch.frames[time], registers, slopes, result)
        _drain(tape.held, slopes, state_slopes[time])
    return result


@vectorised
def _run_folds(tape: Tape, values: _Floats, batch: Batch, registers: _Floats) -> _Floats:
    """Return the accumulators before each frame and after the last. Padding leaves them be."""
    frames, _, lanes = batch.frames.shape
    states = np.zeros((frames + 1, len(tape.held), lanes), np.float32)
    for time in range(frames if len(tape.held) else 0):
        _load(tape.held, states[time], registers)
        _forward(tape.step, values, batch.frames[time], registers)
        for state, register in enumerate(tape.updated):
            for lane in range(lanes):
                value, before = registers[register, lane], states[time, state, lane]
                value = _LIMIT if value > _LIMIT else value
                value = -_LIMIT if value < -_LIMIT else value
                states[time + 1, state, lane] = value if time < batch.lengths[lane] else before
    return states


@vectorised
def _load(held: _Indices, state: _Floats, registers: _Floats) -> None:
    for row, register in enumerate(held):
        for lane in range(state.shape[1]):
            registers[register, lane] = state[row, lane]


@vectorised
def _drain(held: _Indices, slopes: _Floats, state_slope: _Floats) -> None:
    for row, register in enumerate(held):
        for lane in range(slopes.shape[1]):
            state_slope[row, lane] += slopes[register, lane]
            slopes[register, lane] = 0


@vectorised
def _sigmoid(value: np.float32) -> np.float32:
    """Within 1e-6 of the logistic function, in arithmetic that SIMD has: exp(x) = exp(x/32)^32."""
    x = min(abs(value), np.float32(24)) * np.float32(1 / 32)
    power = _1
    for term in range(8, 0, -1):
        power = _1 + power * x * np.float32(1 / term)
    for _ in range(5):
        power *= power
    tail = _1 / (_1 + power)
    result: np.float32 = tail if value < _0 else _1 - tail if value >= _0 else value
    return result


@vectorised
def _loss_slopes(
    outputs: _Indices, registers: _Floats, batch: Batch, position: int, slopes: _Floats
) -> None:
    labels, weights = batch.labels[position], batch.weights[position]
    if len(outputs) == 1:
        register = outputs[0]
        for lane in range(len(labels)):
            output = registers[register, lane]
            said = output if batch.is_numeric else _sigmoid(output)
            slopes[register, lane] = weights[lane] * (said - labels[lane])
        return
    for lane in range(len(labels)):
        largest, total = registers[outputs[0], lane], _0
        for register in outputs:
            largest = max(largest, registers[register, lane])
        for register in outputs:
            slopes[register, lane] = math.exp(max(registers[register, lane] - largest, -30))
            total += slopes[register, lane]
        for at, register in enumerate(outputs):
            wanted = _1 if labels[lane] == at else _0
            slopes[register, lane] = weights[lane] * (slopes[register, lane] / total - wanted)


@vectorised
def _forward(operations: _Indices, values: _Floats, inputs: _Floats, registers: _Floats) -> None:
    lanes = registers.shape[1]
    for at in range(len(operations)):
        code, target = operations[at, 0], operations[at, 1]
        a, b = operations[at, 2], operations[at, 3]
        if code == ADD_FEATURE:
            weight = values[a]
            for lane in range(lanes):
                registers[target, lane] += weight * inputs[b, lane]
        elif code == ADD_SCALED:
            weight = values[a]
            for lane in range(lanes):
                registers[target, lane] += weight * registers[b, lane]
        elif code == FEATURE:
            for lane in range(lanes):
                registers[target, lane] = inputs[b, lane]
        elif code in (CONSTANT, ZERO):
            constant = values[a] if code == CONSTANT else _0
            for lane in range(lanes):
                registers[target, lane] = constant
        elif code in (SUM, DIFFERENCE):
            sign = _1 if code == SUM else -_1
            for lane in range(lanes):
                registers[target, lane] = registers[a, lane] + sign * registers[b, lane]
        elif code == PRODUCT:
            for lane in range(lanes):
                registers[target, lane] = registers[a, lane] * registers[b, lane]
        elif code == SIGMOID:
            for lane in range(lanes):
                registers[target, lane] = _sigmoid(registers[a, lane])
        else:
            for lane in range(lanes):
                registers[target, lane] = _0 if registers[a, lane] < _0 else registers[a, lane]


@vectorised
def _backward(
    operations: _Indices,
    values: _Floats,
    inputs: _Floats,
    registers: _Floats,
    slopes: _Floats,
    gradient: _Floats,
) -> None:
    """Add to `gradient`, and leave the slope of every register that the operations set at zero."""
    lanes = registers.shape[1]
    for at in range(len(operations) - 1, -1, -1):
        code, target = operations[at, 0], operations[at, 1]
        a, b = operations[at, 2], operations[at, 3]
        total = _0
        if code == ADD_FEATURE:
            for lane in range(lanes):
                total += slopes[target, lane] * inputs[b, lane]
            gradient[a] += total
            continue
        if code == ADD_SCALED:
            weight = values[a]
            for lane in range(lanes):
                total += slopes[target, lane] * registers[b, lane]
                slopes[b, lane] += weight * slopes[target, lane]
            gradient[a] += total
            continue
        if code == CONSTANT:
            for lane in range(lanes):
                total += slopes[target, lane]
            gradient[a] += total
        elif code in (SUM, DIFFERENCE):
            sign = _1 if code == SUM else -_1
            for lane in range(lanes):
                slopes[a, lane] += slopes[target, lane]
            for lane in range(lanes):
                slopes[b, lane] += sign * slopes[target, lane]
        elif code == PRODUCT:
            for lane in range(lanes):
                slopes[a, lane] += slopes[target, lane] * registers[b, lane]
            for lane in range(lanes):
                slopes[b, lane] += slopes[target, lane] * registers[a, lane]
        elif code == SIGMOID:
            for lane in range(lanes):
                gate = registers[target, lane]
                slopes[a, lane] += slopes[target, lane] * gate * (_1 - gate)
        elif code == RELU:
            for lane in range(lanes):
                slopes[a, lane] += slopes[target, lane] if registers[a, lane] > _0 else _0
        for lane in range(lanes):
            slopes[target, lane] = 0
