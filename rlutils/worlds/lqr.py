"""The linear-quadratic regulator of the ARS paper (Mania, Guy & Recht 2018).

x' = A·x + B·u + w, with standard normal noise w and first state. A step pays -(xᵀQx + uᵀRu).
"""

import numpy as np
from gymnasium.spaces import Box

from rlutils.worlds.compiling import inlined
from rlutils.worlds.continuous import CompiledEnv, observe_state
from rlutils.worlds.streams import normal

STATE_SIZE = 3
A = np.array([[1.01, 0.01, 0.0], [0.01, 1.01, 0.01], [0.0, 0.01, 1.01]])
B = np.eye(3)
Q = 0.001 * np.eye(3)
R = np.eye(3)
# States and controls saturate here, so that an unstable controller's return is still a number.
LIMIT = 1e6

observe = observe_state


@inlined
def reset(tables: tuple, state: np.ndarray, key: int) -> None:
    for i in range(3):
        state[i] = normal(key, i)


@inlined
def _saturate(value: float) -> float:
    return min(max(value, -LIMIT), LIMIT)


@inlined
def step(
    tables: tuple, state: np.ndarray, action: np.ndarray, key: int, t: int
) -> tuple[float, bool]:
    x = state[0], state[1], state[2]
    u = _saturate(action[0]), _saturate(action[1]), _saturate(action[2])
    cost = 0.0
    for i in range(3):
        moved = normal(key, 3 * (t + 1) + i)
        for j in range(3):
            moved += A[i, j] * x[j] + B[i, j] * u[j]
            cost += x[i] * Q[i, j] * x[j] + u[i] * R[i, j] * u[j]
        state[i] = _saturate(moved)
    return -cost, False


class LQREnv(CompiledEnv):
    """`rlutils/LQR-v0`: three states, three controls, 300 steps."""

    def __init__(self) -> None:
        super().__init__(
            __name__,
            observation_space=Box(-LIMIT, LIMIT, (3,), np.float64),
            action_space=Box(-LIMIT, LIMIT, (3,), np.float64),
        )
