"""Random streams that depend on where they are used, never on what ran before."""

import zlib

import numpy as np


def stream(seed: int, purpose: str, *place: int) -> np.random.Generator:
    """Return the stream for one purpose at one place, such as a round and a question."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), *place])
