"""Torch's layers in NumPy, under torch's names for their weights."""

from typing import Any

import numpy as np

from progsmith.common.arrays import Arrays, Floats


def linear(weights: Arrays, name: str, inputs: Any) -> Any:
    return inputs @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)


def layer_norm(inputs: Any, epsilon: float = 1e-5) -> Any:
    centred = inputs - inputs.mean(-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(-1, keepdims=True) + epsilon)


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-np.inf))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def gelu(inputs: Any) -> Any:
    """NumPy has no error function. This is within 0.0005 of it."""
    return 0.5 * inputs * (1 + np.tanh(inputs * (0.7978846 + 0.0356774 * inputs * inputs)))


def lstm(weights: Arrays, name: str, inputs: Any) -> Any:
    recurrent = weights[f"{name}.weight_hh_l0"]
    bias = weights[f"{name}.bias_ih_l0"] + weights[f"{name}.bias_hh_l0"]
    state = cell = np.zeros(recurrent.shape[1], np.float32)
    states = []
    for given in inputs @ weights[f"{name}.weight_ih_l0"].T + bias:
        gates = (given + recurrent @ state).reshape(4, -1)
        take, keep, _, show = 0.5 + 0.5 * np.tanh(0.5 * gates)
        cell = keep * cell + take * np.tanh(gates[2])
        states.append(state := show * np.tanh(cell))
    return np.array(states)
