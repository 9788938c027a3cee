"""The course's small network: one hidden layer, in NumPy.

Parameters are flat vectors that hold W₁ (H, d), b₁ (H,), W₂ (A, H) and b₂ (A,) in that order.
Stack R of them as (R, n), and R independent runs advance in one call.
"""

from typing import NamedTuple

import numpy as np

from rlutils.rollouts.policies import Activation, Policy, check_activation
from rlutils.rollouts.spaces import parameter_count


class Network(NamedTuple):
    """Three layers' sizes, and an activation. The parameters are kept apart, as `theta`."""

    inputs: int
    hidden: int
    outputs: int
    activation: Activation

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        inputs, hidden, outputs, _ = self
        return [(hidden, inputs), (hidden,), (outputs, hidden), (outputs,)]

    @property
    def size(self) -> int:
        return parameter_count([self.inputs, self.hidden, self.outputs])

    def layers(self, theta: np.ndarray) -> list[np.ndarray]:
        """W₁, b₁, W₂ and b₂, as views of `theta` (..., n)."""
        inputs, hidden, outputs, _ = self
        first, second, stack = hidden * inputs, hidden * (inputs + 1), theta.shape[:-1]
        return [
            theta[..., :first].reshape(*stack, hidden, inputs),
            theta[..., first:second],
            theta[..., second:-outputs].reshape(*stack, outputs, hidden),
            theta[..., -outputs:],
        ]

    def activations(self, theta: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The hidden units (..., m, H), for m rows of features."""
        w1, b1, _, _ = self.layers(theta)
        units = features @ w1.mT
        units += b1[..., None, :]
        if self.activation == "relu":
            return np.maximum(units, 0, out=units)
        check_activation(self.activation)
        return np.tanh(units, out=units)

    def slopes(self, units: np.ndarray) -> np.ndarray:
        """The activation's derivative, where it gave these hidden units."""
        return units > 0 if self.activation == "relu" else 1 - units**2

    def forward(self, theta: np.ndarray, features: np.ndarray) -> np.ndarray:
        """The outputs (..., m, A), for m rows of features."""
        _, _, w2, b2 = self.layers(theta)
        return self.activations(theta, features) @ w2.mT + b2[..., None, :]

    def policy(self, kind: type[Policy], theta: np.ndarray) -> Policy:
        """This network as a policy for `rollout`, such as `network.policy(Softmax, theta)`."""
        return kind(theta, hidden=self.hidden, activation=self.activation)


class Trainer:
    """R networks that learn by RMSProp, from weights uniform within ±1/√(inputs of the layer)."""

    DECAY, FLOOR = 0.99, 1e-5

    def __init__(
        self, network: Network, runs: int, step_size: float, rng: np.random.Generator
    ) -> None:
        self.network, self.step_size = network, step_size
        self.theta = rng.uniform(-1, 1, (runs, network.size)).astype(np.float32)
        fans = [network.inputs, network.inputs, network.hidden, network.hidden]
        for layer, fan in zip(network.layers(self.theta), fans, strict=True):
            layer /= np.sqrt(fan)
        self._mean_square, self._steps = np.zeros_like(self.theta), 0

    def nudge(self, features: np.ndarray, wishes: np.ndarray) -> None:
        """Step so that the outputs for `features` (R, m, d) move along `wishes` (R, m, A)."""
        units = self.network.activations(self.theta, features)
        wishes = (wishes / wishes.shape[1]).astype(np.float32)
        below = wishes @ self.network.layers(self.theta)[2] * self.network.slopes(units)
        parts = below.mT @ features, below.sum(axis=1), wishes.mT @ units, wishes.sum(axis=1)
        slope = np.hstack([part.reshape(len(self.theta), -1) for part in parts])
        self._steps += 1
        # A plain average at first, so that the zeros it starts from do not inflate early steps.
        share = max(1 - self.DECAY, 1 / self._steps)
        self._mean_square += share * (slope**2 + self.FLOOR**2 - self._mean_square)
        self.theta += self.step_size * slope / np.sqrt(self._mean_square)
