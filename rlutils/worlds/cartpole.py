"""Gymnasium's CartPole-v1, for kernels. The state is (x, velocity, angle, angular velocity)."""

import math

import numpy as np

from rlutils.worlds.compiling import inlined
from rlutils.worlds.streams import uniform

STATE_SIZE = 4
GRAVITY, FORCE, SECONDS = 9.8, 10.0, 0.02
POLE_MASS, TOTAL_MASS, HALF_LENGTH = 0.1, 1.1, 0.5
MAX_X, MAX_ANGLE = 2.4, 12 * 2 * math.pi / 360


@inlined
def _sin_cos(angle: float) -> tuple[float, float]:
    """Taylor series, exact to rounding while the pole is up. Unlike `math.sin`, they vectorise."""
    s = angle * angle
    s2 = s * s
    sin = (-1 / 6 + s * (1 / 120)) + s2 * ((-1 / 5040 + s * (1 / 362880)) + s2 * (-1 / 39916800))
    cos = (-1 / 2 + s * (1 / 24)) + s2 * ((-1 / 720 + s * (1 / 40320)) + s2 * (-1 / 3628800))
    return angle + angle * s * sin, 1 + s * cos


@inlined
def advance(
    x: float, velocity: float, angle: float, spin: float, right: bool
) -> tuple[float, float, float, float]:
    """One step of explicit Euler."""
    sin, cos = _sin_cos(angle)
    share = POLE_MASS / TOTAL_MASS
    push = (FORCE if right else -FORCE) / TOTAL_MASS + share * HALF_LENGTH * spin * spin * sin
    spin_rate = (GRAVITY * sin - cos * push) / (HALF_LENGTH * (4 / 3 - share * cos * cos))
    acceleration = push - share * HALF_LENGTH * cos * spin_rate
    return (
        x + SECONDS * velocity,
        velocity + SECONDS * acceleration,
        angle + SECONDS * spin,
        spin + SECONDS * spin_rate,
    )


@inlined
def failed(x: float, angle: float) -> bool:
    return (abs(x) > MAX_X) | (abs(angle) > MAX_ANGLE)


@inlined
def first_coordinate(key: int, i: int) -> float:
    """Coordinate i of the state in which the episode `key` starts."""
    return 0.1 * uniform(key, i) - 0.05


@inlined
def reset(tables: tuple, state: np.ndarray, key: int) -> None:
    for i in range(4):
        state[i] = first_coordinate(key, i)


@inlined
def observe(tables: tuple, state: np.ndarray, observation: np.ndarray) -> None:
    for i in range(4):
        observation[i] = np.float32(state[i])


@inlined
def step(
    tables: tuple, state: np.ndarray, action: np.ndarray, key: int, t: int
) -> tuple[float, bool]:
    state[0], state[1], state[2], state[3] = advance(
        state[0], state[1], state[2], state[3], action[0] == 1
    )
    return 1.0, failed(state[0], state[2])
