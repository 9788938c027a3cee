"""MountainCar on tile features: the notebook's two loops for many seeds, and their controls."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.tile_coding.tables import cell_centres, plane_offsets, renumbered, tabulate
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.rollouts import Greedy, Rollouts, Softmax, rollout
from rlutils.rollouts.tiled import HIGH, LOW, WORLD, evaluate_tiled, rollout_tiled, tiles_at
from rlutils.worlds.mountain_car import GRAVITY

SOLVED = -110
TEST_EVERY, TEST_EPISODES, TEST_SEED = 5, 100, 12345
LATE_UPDATES = 100

Kind = type[Softmax] | type[Greedy]


def mountain_car_table(tiling_offsets: Answer, active_tiles: Answer) -> np.ndarray:
    """Eight tilings of 7 × 7 tiles over position and velocity."""
    return tabulate(active_tiles, [7, 7], plane_offsets(tiling_offsets, 8), 56, (LOW, HIGH))


def look_up(table: np.ndarray, state: np.ndarray) -> np.ndarray:
    """(tilings,): the active tiles of one state."""
    return tiles_at(table, np.array([state], dtype=float))[0]


def random_arrivals(episodes: int, seed: int = 0) -> int:
    """How often a uniformly random driver reaches the flag."""
    return int(rollout(WORLD, Softmax(np.zeros((3, 2))), seed, episodes).terminated.sum())


def energy_shortfall(played: Rollouts) -> np.ndarray:
    """(episodes,): how far a failure's final energy, as a height, is below 1. An arrival has 0."""
    position, velocity = played.states[played.lengths.cumsum() - 1].T
    energy = np.sin(3 * position) + 1.5 * velocity**2 / GRAVITY
    return np.where(played.terminated, 0, np.maximum(1 - energy, 0))


def gymnasium_score(table: np.ndarray, policy: Softmax | Greedy, episodes: int = 100) -> float:
    """The mean return of fresh episodes on Gymnasium's own MountainCar-v0."""
    return float(evaluate_tiled(table, policy, TEST_SEED, episodes).mean())


def one_drive(table: np.ndarray, policy: Softmax | Greedy) -> np.ndarray:
    """(steps, 2): the states of one episode."""
    return rollout_tiled(table, policy, seed=0, episodes=1).states


class Driving(NamedTuple):
    table: np.ndarray
    kind: Kind
    weights: np.ndarray  # (runs, updates, 3, tiles): after each update
    returns: np.ndarray  # (runs, updates, batch): of the training episodes, without any hint
    arrived: np.ndarray  # the same shape


def _learn(
    table: np.ndarray,
    kind: Kind,
    improve: Callable[[np.ndarray, Rollouts, np.ndarray], np.ndarray],
    *,
    runs: int,
    updates: int,
    batch: int,
    seed: int,
    start: float = 0.0,
) -> Driving:
    """`improve(weights, played, active)` is one update. Run r has the seed `seed + r`."""
    history = np.empty((runs, updates, 3, table.max() + 1))
    returns, arrived = np.empty((runs, updates, batch)), np.empty((runs, updates, batch), bool)
    for run in progress(range(runs), "Training"):
        rng = np.random.default_rng(seed + run)
        weights = np.full(history.shape[2:], start / table.shape[2])
        for update in range(updates):
            played = rollout_tiled(table, kind(weights), int(rng.integers(2**63)), batch)
            weights = improve(weights, played, tiles_at(table, played.states))
            history[run, update] = weights
            returns[run, update], arrived[run, update] = played.returns, played.terminated
    return Driving(table, kind, history, returns, arrived)


def sarsa(
    table: np.ndarray,
    sarsa_sweep: Answer,
    episodes: int = 500,
    step_size: float = 0.4,
    *,
    runs: int = 6,
    start: float = 0.0,
    step_reward: float = -1.0,
    flag_reward: float = -1.0,
    seed: int = 0,
) -> Driving:
    """Play a greedy episode, sweep it with γ = 1, and repeat. All values begin at `start`."""

    def improve(weights: np.ndarray, played: Rollouts, active: np.ndarray) -> np.ndarray:
        ended, rewards = bool(played.terminated[0]), np.full(len(active), float(step_reward))
        rewards[-1] = flag_reward if ended else step_reward
        swept = sarsa_sweep(weights, active, played.actions, rewards, ended, step_size, 1.0)
        return checked(sarsa_sweep, swept, weights.shape)

    return _learn(
        table, Greedy, improve, runs=runs, updates=episodes, batch=1, seed=seed, start=start
    )


def reinforce(
    table: np.ndarray,
    tile_policy_gradient: Answer,
    updates: int = 300,
    step_size: float = 0.3,
    hint: float = 100,
    shrink: float = 0.0,
    batch: int = 16,
    *,
    runs: int = 6,
    seed: int = 0,
) -> Driving:
    """Batched REINFORCE on whole returns, where a failure also pays for its lack of energy."""

    def improve(theta: np.ndarray, played: Rollouts, active: np.ndarray) -> np.ndarray:
        returns = played.returns - hint * energy_shortfall(played)
        if np.ptp(returns) == 0:  # Every advantage is 0, and so is the gradient.
            return (1 - shrink) * theta
        advantages = ((returns - returns.mean()) / (returns.std() + 1e-8)).repeat(played.lengths)
        gradient = tile_policy_gradient(theta, active, played.actions, advantages)
        step = step_size / batch * checked(tile_policy_gradient, gradient, theta.shape)
        return (1 - shrink) * (theta + step)

    return _learn(table, Softmax, improve, runs=runs, updates=updates, batch=batch, seed=seed)


def _test(result: Driving, weights: np.ndarray) -> Rollouts:
    # The same random numbers serve every test, so that a result moves only when its policy does.
    return rollout_tiled(result.table, result.kind(weights), TEST_SEED, TEST_EPISODES)


class Tests(NamedTuple):
    episodes: np.ndarray  # (tests,): the training episodes played before each test
    returns: np.ndarray  # (runs, tests): mean returns

    @property
    def late(self) -> np.ndarray:
        """(runs,): the mean of the tests during the last LATE_UPDATES updates."""
        return self.returns[:, -LATE_UPDATES // TEST_EVERY :].mean(axis=1)


def tests(result: Driving) -> Tests:
    """The policy's mean return after every few updates."""
    tested = result.weights[:, TEST_EVERY - 1 :: TEST_EVERY]
    returns = np.array([[_test(result, each).returns.mean() for each in run] for run in tested])
    between = TEST_EVERY * result.returns.shape[2]
    return Tests(between * np.arange(1, returns.shape[1] + 1), returns)


class Movement(NamedTuple):
    """Each is (runs,): a mean over late stretches of training."""

    probability: np.ndarray  # that moved to other actions, in the states that the car visits
    returns: np.ndarray  # the absolute change of the mean test return


def _probabilities(kind: Kind, weights: np.ndarray, active: np.ndarray) -> np.ndarray:
    outputs = weights.T[active].sum(axis=1)
    return softmax(outputs, axis=1) if kind is Softmax else np.eye(3)[outputs.argmax(axis=1)]


def movement(result: Driving, updates: int = 1, stretches: int = 20) -> Movement:
    """How much `updates` updates in a row change the policy, during the last LATE_UPDATES."""

    def change(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
        played = _test(result, before)
        active = tiles_at(result.table, played.states[::7])
        old, new = (_probabilities(result.kind, each, active) for each in (before, after))
        gain = _test(result, after).returns.mean() - played.returns.mean()
        return np.maximum(new - old, 0).sum(axis=1).mean(), abs(gain)

    firsts = np.linspace(-LATE_UPDATES, -1 - updates, stretches).astype(int)
    changes = [[change(run[i], run[i + updates]) for i in firsts] for run in result.weights]
    return Movement(*np.mean(changes, axis=1).T)


def quick_start(features: Answer, sarsa_sweep: Answer, step_size: float) -> float:
    """The challenge: Sarsa's mean return during its first 100 episodes, over five fixed seeds."""
    side = 64
    rows = [features(state) for state in cell_centres(side, (LOW, HIGH)).reshape(-1, 2)]
    tiles = np.sort(stacked(features, rows, (max(np.size(rows[0]), 1),)), axis=1)
    if (tiles[:, 1:] == tiles[:, :-1]).any():
        raise CourseError("A state has the same tile twice. Give each tiling numbers of its own.")
    table = renumbered(rows, side)
    result = sarsa(table, sarsa_sweep, runs=5, episodes=100, step_size=step_size, seed=8000)
    return float(result.returns.mean())
