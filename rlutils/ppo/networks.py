"""One tanh network for each of many runs, with its derivatives written out in NumPy.

At PPO's sizes, that is over twice as quick as autodiff on stacked tensors.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np


class Networks:
    """Views of `flat` (runs, n), whose rows are laid out as `parameters_to_vector` does."""

    def __init__(self, flat: np.ndarray, widths: Sequence[int]) -> None:
        self.flat, self.widths = flat, widths
        self.weights: list[np.ndarray] = []  # (runs, outputs, inputs)
        self.biases: list[np.ndarray] = []  # (runs, 1, outputs)
        for inputs, outputs in pairwise(widths):
            weights, biases, flat = np.split(flat, [inputs * outputs, (inputs + 1) * outputs], 1)
            self.weights.append(weights.reshape(-1, outputs, inputs))
            self.biases.append(biases[:, None])
        self._inputs: list[np.ndarray] = []
        self._scratch: dict[tuple[str, int, int], np.ndarray] = {}

    def initialise(self, rngs: Sequence[np.random.Generator], last_gain: float) -> None:
        """Orthogonal weights, with Stable-Baselines3's gain of √2 in the hidden layers."""
        for weights in self.weights:
            gain = last_gain if weights is self.weights[-1] else math.sqrt(2)
            weights[:] = [gain * _orthogonal(rng, *weights.shape[1:]) for rng in rngs]

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """From (runs, steps, d) to (runs, steps, outputs)."""
        self._inputs = [inputs]
        for layer, weights in enumerate(self.weights[:-1], 1):
            units = np.matmul(self._inputs[-1], weights.mT, out=self._space("units", layer))
            units += self.biases[layer - 1]
            self._inputs.append(np.tanh(units, out=units))
        return self._inputs[-1] @ self.weights[-1].mT + self.biases[-1]

    def backward(self, slopes: np.ndarray, gradient: "Networks") -> None:
        """Fill `gradient`, given the slopes by the outputs of the last `forward`. Call it once."""
        ones = np.ones((1, slopes.shape[1]), np.float32)
        for layer, inputs in reversed(list(enumerate(self._inputs))):
            np.matmul(slopes.mT, inputs, out=gradient.weights[layer])
            np.matmul(ones, slopes, out=gradient.biases[layer])
            if layer:
                # `matmul` has no quick path for a column times a row.
                product = np.multiply if slopes.shape[-1] == 1 else np.matmul
                slopes = product(slopes, self.weights[layer], out=self._space("slopes", layer))
                slopes *= np.subtract(1, np.square(inputs, out=inputs), out=inputs)

    def _space(self, use: str, layer: int) -> np.ndarray:
        """Kept between calls: fresh pages from the system would cost as much as the arithmetic."""
        runs, steps, _ = self._inputs[0].shape
        key = use, layer, steps
        if key not in self._scratch:
            self._scratch[key] = np.empty((runs, steps, self.widths[layer]), np.float32)
        return self._scratch[key]


def _orthogonal(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    q, r = np.linalg.qr(rng.normal(size=(max(rows, columns), min(rows, columns))))
    q *= np.sign(np.diag(r))
    return q if rows >= columns else q.T
