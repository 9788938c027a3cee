"""Adam (Kingma & Ba 2015) in NumPy, for the networks whose derivatives are written out."""

import math

import numpy as np

FORGET_MEAN, FORGET_SQUARE = 0.1, 0.001  # 1 − β₁ and 1 − β₂


class Adam:
    """Moves `parameters` in place, against the gradients that it is given.

    epsilon: by default, what Stable-Baselines3 gives it.
    epsilon_first: add ε before correcting the mean square for its start at zero, as scikit-learn
        does. PyTorch adds it after.
    """

    def __init__(
        self, parameters: np.ndarray, *, epsilon: float = 1e-5, epsilon_first: bool = False
    ) -> None:
        self._parameters, self._count = parameters, 0
        self._epsilon, self._epsilon_first = epsilon, epsilon_first
        self._mean, self._square, self._work = np.zeros((3, *parameters.shape), parameters.dtype)

    def step(self, gradient: np.ndarray, step_size: float) -> None:
        self._count += 1
        work = self._work
        self._mean *= 1 - FORGET_MEAN
        self._mean += gradient
        self._square *= 1 - FORGET_SQUARE
        self._square += np.square(gradient, out=work)
        # These are weighted sums, not yet means. The weights' totals turn them into means.
        mean_total = (1 - (1 - FORGET_MEAN) ** self._count) / FORGET_MEAN
        root_total = math.sqrt((1 - (1 - FORGET_SQUARE) ** self._count) / FORGET_SQUARE)
        np.sqrt(self._square, out=work)
        work += self._epsilon * (FORGET_SQUARE**-0.5 if self._epsilon_first else root_total)
        np.divide(self._mean, work, out=work)
        work *= step_size * root_total / mean_total
        self._parameters -= work
