"""ARS beside REINFORCE on one task, whose horizon and number of parameters are separate dials.

A ferry reads d gauges s as it casts off, and the wind carries it w·s to one side. In each of T
steps its rudder moves it back by up to 1/T. It is paid minus its squared distance from the jetty.
"""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from rlutils.ars import stepped
from rlutils.checks.trials import Answer
from rlutils.progress import progress

DRIFT = 0.4  # The length of w, and so the typical miss of a ferry that does not steer.
EPISODES, MOST_UPDATES = 16, 400
HORIZONS, DIMENSIONS = (1, 8, 64, 512), (2, 4, 8, 16, 32)
USUAL_HORIZON, USUAL_DIMENSION = 64, 8
# Both are measured by what they do to an action, so one grid serves both methods and every d.
STEP_SIZES, NOISES = (0.025, 0.05, 0.1, 0.2), (0.25, 0.6, 1.5)
TUNING_RUNS, TUNING_GOAL, RUNS = 12, 0.5, 40


class Setup(NamedTuple):
    """What S runs share, and the settings of each."""

    horizon: int
    step_size: np.ndarray  # (S, 1)
    noise: np.ndarray  # (S, 1)
    rng: np.random.Generator


Update = Callable[[np.ndarray, Setup], np.ndarray]
"""From θ (S, d) to the next."""


def wind_weights(dimension: int) -> np.ndarray:
    """w, which is also the best θ while the rudder stays within its limits."""
    return np.full(dimension, DRIFT / np.sqrt(dimension))


def crossing_returns(gauges: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """From gauges (..., d) and actions (..., T)."""
    return -((gauges @ wind_weights(gauges.shape[-1]) - actions.clip(-1, 1).mean(axis=-1)) ** 2)


def ars_step(ars_update: Answer, theta: np.ndarray, setup: Setup) -> np.ndarray:
    """V1. Its rudder holds still, so one action stands for all, whatever the horizon."""
    (runs, d), (_, step_size, noise, rng) = theta.shape, setup
    deltas = rng.standard_normal((runs, EPISODES // 2, d))
    shaken = theta[:, None] + noise[:, None] / np.sqrt(d) * np.hstack([deltas, -deltas])
    gauges = rng.standard_normal(shaken.shape)
    actions = np.sum(shaken * gauges, axis=-1, keepdims=True)
    returns = crossing_returns(gauges, actions)
    unit_step = stepped(ars_update, np.zeros_like(theta), deltas, returns, 1.0, EPISODES // 2)
    return theta + step_size / np.sqrt(d) * unit_step


def reinforce_step(theta: np.ndarray, setup: Setup) -> np.ndarray:
    """Like ARS, it compares returns within the batch, and divides by their spread."""
    (runs, d), (horizon, step_size, noise, rng) = theta.shape, setup
    gauges = rng.standard_normal((runs, EPISODES, d))
    shakes = rng.standard_normal((runs, EPISODES, horizon), dtype=np.float32)
    returns = crossing_returns(gauges, gauges @ theta[..., None] + noise[..., None] * shakes)
    merits = (returns - returns.mean(axis=1, keepdims=True)) / returns.std(axis=1, keepdims=True)
    unit_step = np.mean((merits * shakes.sum(axis=-1))[..., None] * gauges, axis=1)
    # With this factor, a step size moves θ about as far as it does in ARS.
    return theta + 2 * step_size / np.sqrt(d * horizon) * unit_step


def _misses(
    update: Update, horizon: int, dimension: int, settings: np.ndarray, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """After each update: each run's typical miss, as a share of what it was before training."""
    theta = np.zeros((len(settings), dimension))
    for _ in range(MOST_UPDATES):
        theta = update(theta, Setup(horizon, settings[:, :1], settings[:, 1:], rng))
        yield np.linalg.norm(theta - wind_weights(dimension), axis=1) / DRIFT


def tuned_episodes(
    update: Update, horizon: int, dimension: int, rng: np.random.Generator
) -> np.ndarray:
    """(RUNS,): the episodes that fresh runs need to halve their miss, at the best setting."""
    grid = np.array(list(product(STEP_SIZES, NOISES)))
    # A setting must reach the goal on average, and stay: wild steps may pass it by chance.
    recent: deque[np.ndarray] = deque(maxlen=3)
    for misses in _misses(update, horizon, dimension, grid.repeat(TUNING_RUNS, axis=0), rng):
        recent.append(misses.reshape(len(grid), -1).mean(axis=1))
        means = np.max(recent, axis=0)
        if means.min() <= TUNING_GOAL:
            break
    best = np.tile(grid[means.argmin()], (RUNS, 1))
    updates, halved = np.zeros(RUNS), np.zeros(RUNS, dtype=bool)
    for misses in _misses(update, horizon, dimension, best, rng):
        updates += ~halved
        halved |= misses <= 0.5
        if halved.mean() >= 0.8:  # The quartiles are known by now.
            break
    return EPISODES * updates


class Dial(NamedTuple):
    values: tuple[int, ...]
    episodes: dict[str, np.ndarray]  # for each method, (RUNS, values)


def ferry_race(ars_update: Answer, seed: int = 0) -> tuple[Dial, Dial]:
    """The episodes that halve the miss, as the horizon grows and as the dimension does."""
    rng = np.random.default_rng(seed)
    updates: dict[str, Update] = {"ARS": partial(ars_step, ars_update), "REINFORCE": reinforce_step}

    def turn(values: tuple[int, ...], tasks: list[tuple[int, int]]) -> Dial:
        episodes = {
            name: np.column_stack([tuned_episodes(update, *task, rng) for task in tasks])
            for name, update in progress(updates.items(), "Ferries")
        }
        return Dial(values, episodes)

    return (
        turn(HORIZONS, [(horizon, USUAL_DIMENSION) for horizon in HORIZONS]),
        turn(DIMENSIONS, [(USUAL_HORIZON, dimension) for dimension in DIMENSIONS]),
    )
