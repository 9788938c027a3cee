"""MountainCar under a policy that is linear in tile features.

Few features are active, so the policy's three outputs are summed from a table of active tiles. The
episode loop then sees those outputs as the observation of a policy whose `theta` is the identity.

`table` (side, side, tilings) holds the active tiles of each cell of a grid over (position,
velocity). Its entries are columns of the policy's `theta`, which has shape (3, tiles).
"""

import sys

import gymnasium
import numpy as np

from rlutils.errors import CourseError
from rlutils.rollouts.job import Job
from rlutils.rollouts.kernels import SECONDS_PER_STEP
from rlutils.rollouts.loop import episode_kernel, run_kernel
from rlutils.rollouts.policies import Greedy, Softmax, finite_array, pack
from rlutils.rollouts.results import Rollouts
from rlutils.rollouts.spaces import spaces_of
from rlutils.worlds import mountain_car
from rlutils.worlds.compiling import inlined, kernel
from rlutils.worlds.mountain_car import MAX_POSITION, MAX_SPEED, MIN_POSITION

WORLD, HORIZON = "MountainCar-v0", 200
RECORD = frozenset({"states", "actions", "rewards"})
LOW, HIGH = np.array([MIN_POSITION, -MAX_SPEED]), np.array([MAX_POSITION, MAX_SPEED])

reset, step = mountain_car.reset, mountain_car.step


@inlined
def _cell(position: float, velocity: float, side: int) -> tuple[int, int]:
    """Where a state falls in a side × side grid over the state space."""
    row = int((position - MIN_POSITION) / (MAX_POSITION - MIN_POSITION) * side)
    column = int((velocity + MAX_SPEED) / (2 * MAX_SPEED) * side)
    return min(max(row, 0), side - 1), min(max(column, 0), side - 1)


@inlined
def observe(tables: tuple, state: np.ndarray, observation: np.ndarray) -> None:
    table, theta = tables
    row, column = _cell(state[0], state[1], len(table))
    for action in range(len(observation)):
        observation[action] = 0.0
        for tiling in range(table.shape[2]):
            observation[action] += theta[action, table[row, column, tiling]]


@kernel
def _look_up(table: np.ndarray, states: np.ndarray, tiles: np.ndarray) -> None:
    for t in range(len(states)):
        row, column = _cell(states[t, 0], states[t, 1], len(table))
        for tiling in range(table.shape[2]):
            tiles[t, tiling] = table[row, column, tiling]


def tiles_at(table: np.ndarray, states: np.ndarray) -> np.ndarray:
    """(steps, tilings): the table's entries for these states."""
    tiles = np.empty((len(states), table.shape[2]), dtype=np.int64)
    _look_up(table, states, tiles)
    return tiles


def _theta(table: np.ndarray, policy: Softmax | Greedy) -> np.ndarray:
    """Kernels check no index, so the table is checked against the policy here."""
    theta = finite_array("theta", policy.theta)
    if table.ndim != 3 or table.shape[0] != table.shape[1] or table.min() < 0:
        raise CourseError("A table of tiles has shape (side, side, tilings), and counts from 0.")
    if theta.ndim != 2 or len(theta) != 3 or theta.shape[1] <= table.max():
        raise CourseError(f"`theta` has shape {theta.shape}, and needs (3, {table.max() + 1}).")
    return theta


def rollout_tiled(
    table: np.ndarray, policy: Softmax | Greedy, seed: int, episodes: int
) -> Rollouts:
    """Play one policy, and record its states, actions and rewards."""
    spaces = spaces_of(WORLD)._replace(observations=3)
    actor, _ = pack(type(policy)(np.eye(3)), spaces)
    keys = np.random.default_rng(seed).integers(2**63, size=episodes)
    job = Job(WORLD, spaces, actor, keys, episodes, HORIZON, RECORD)
    play, tables = episode_kernel(sys.modules[__name__]), (table, _theta(table, policy))
    tape = run_kernel(job, play, tables, mountain_car.STATE_SIZE, HORIZON * SECONDS_PER_STEP)
    return Rollouts(job, tape, ())


def evaluate_tiled(
    table: np.ndarray, policy: Softmax | Greedy, seed: int, episodes: int
) -> np.ndarray:
    """(episodes,): one policy's returns on Gymnasium's own environment."""
    outputs = _theta(table, policy).T[table].sum(axis=2)
    rng, returns = np.random.default_rng(seed), np.zeros(episodes)
    noise_scale = 1.0 if isinstance(policy, Softmax) else 0.0
    with gymnasium.make(WORLD) as env:
        for episode in range(episodes):
            state, _ = env.reset(seed=int(rng.integers(2**32)))
            # The largest of logits plus Gumbel noise is a draw from their softmax.
            for noise in noise_scale * rng.gumbel(size=(HORIZON, 3)):
                action = (outputs[_cell(*state.tolist(), len(table))] + noise).argmax()
                state, reward, terminated, _, _ = env.step(int(action))
                returns[episode] += float(reward)
                if terminated:
                    break
    return returns
