"""Forward selection by orthogonal least squares, with a ridge."""

import numpy as np
from numpy.typing import NDArray

Standardised = NDArray[np.float32]


class Selection:
    """What the chosen terms leave unexplained. All values are standardised.

    The ridge makes a term that agrees with a chosen one worth something, which steadies a program
    that has few examples to go by.
    """

    def __init__(self, pool: Standardised, targets: Standardised, ridge: float) -> None:
        self.pool = pool
        self.residual = targets - targets.mean(axis=0)
        self._size = len(pool) * (1 + ridge)
        self._basis = np.zeros((0, len(pool)), np.float32)
        self._pulls = self.residual.T @ pool
        self._unexplained = np.full(pool.shape[1], self._size, np.float32)

    def gains(self) -> Standardised:
        """Return how far each term of the pool would lower the squared error."""
        return np.asarray((self._pulls**2).sum(axis=0) / self._unexplained)

    def gain(self, values: Standardised) -> float:
        pull, known = values @ self.residual, self._basis @ values
        return float(pull @ pull / (self._size - known @ known))

    def slope(self, values: Standardised) -> Standardised:
        """Return the gradient of `gain`, among values that stay standardised."""
        pull, known = values @ self.residual, self._basis @ values
        unexplained = self._size - known @ known
        slope = self.residual @ pull + (pull @ pull / unexplained) * (known @ self._basis)
        slope -= values * (values @ slope) / len(values)
        return np.asarray(2 * slope / unexplained)

    def add(self, values: Standardised) -> None:
        known = self._basis @ values
        norm = np.sqrt(self._size - known @ known)
        direction, pull = (values - known @ self._basis) / norm, values @ self.residual / norm
        overlap = direction @ self.pool
        self._basis = np.vstack([self._basis, direction])
        self.residual = self.residual - np.outer(direction, pull)
        self._pulls -= np.outer(pull, overlap)
        self._unexplained -= overlap**2

    def gains_as_factors(self, others: Standardised) -> Standardised:
        """Return how well each term of the pool explains the residual, times one of `others`."""
        products = (others[:, :, None] * self.residual[:, None]).reshape(len(others), -1)
        return np.asarray(((products.T @ self.pool) ** 2).sum(axis=0))
