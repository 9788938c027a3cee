"""A `TabularMDP`, for kernels. `tables` is (*mdp.cumulative, mdp.rewards, mdp.observations)."""

import numpy as np

from rlutils.worlds.compiling import inlined
from rlutils.worlds.streams import uniform

STATE_SIZE = 1


@inlined
def _draw(cumulative: np.ndarray, key: int, index: int) -> int:
    """The first state whose running sum exceeds a uniform draw, or S if none does."""
    draw = uniform(key, index)
    # A binary search that adds its comparisons: a branch on a random draw is often mispredicted.
    low, size = 0, len(cumulative)
    while size > 1:
        half = size >> 1
        low += half * (cumulative[low + half - 1] <= draw)
        size -= half
    return low + (cumulative[low] <= draw)


@inlined
def reset(tables: tuple, state: np.ndarray, key: int) -> None:
    state[0] = _draw(tables[0], key, 0)


@inlined
def observe(tables: tuple, state: np.ndarray, observation: np.ndarray) -> None:
    features = tables[3][int(state[0])]
    for i in range(len(observation)):
        observation[i] = features[i]


@inlined
def step(
    tables: tuple, state: np.ndarray, action: np.ndarray, key: int, t: int
) -> tuple[float, bool]:
    _, cumulative, rewards, _ = tables
    here, chosen = int(state[0]), int(action[0])
    state[0] = _draw(cumulative[here, chosen], key, t + 1)
    return rewards[here, chosen], state[0] == len(rewards)
