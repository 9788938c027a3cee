"""The notebook's loop for many runs at once, in the discount trap and at woodcutting."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlutils import exact
from rlutils.experiments.reward_to_go.batches import UNIFORM, Estimator, batch_estimates, seed_table
from rlutils.lockstep import stacked
from rlutils.progress import progress
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import TabularMDP, discount_trap
from rlutils.worlds.woodcutter import woodcutter


def learning_paths(
    estimator: Estimator,
    world: TabularMDP,
    seeds: np.ndarray,
    *,
    gamma: float,
    episodes: int,
    step_size: float,
) -> np.ndarray:
    """The paths (runs, updates + 1, A, d) of the notebook's loop, one for each row of `seeds`."""
    history = [np.zeros((len(seeds), world.rewards.shape[1], world.features.shape[1]))]
    for column in progress(seeds.T, "Learning"):
        step = step_size * batch_estimates(estimator, world, history[-1], gamma, episodes, column)
        history.append(history[-1] + step)
    return np.stack(history, axis=1)


class Trap(NamedTuple):
    gamma: float
    values: dict[str, np.ndarray]  # (runs, updates + 1)
    gammas: np.ndarray
    pushes: dict[str, np.ndarray]  # for each of `gammas`: the expected update as a multiple of ∇J


def spring_the_trap(estimators: dict[str, Estimator], runs: int = 30, seed: int = 0) -> Trap:
    """Learn in the discount trap, and find each estimator's exact mean at the uniform policy."""
    world, gamma, theta, gammas = discount_trap(k=4), 0.5, np.zeros((2, 1)), np.linspace(0, 1, 21)
    paths = exact.trajectories(world, theta)

    def push(estimator: Estimator, gamma: float) -> float:
        results = (estimator([path.scores], [path.rewards], gamma) for path in paths)
        by_path = stacked(estimator, results, theta.shape)[:, 0, 0]
        return by_path @ [p.probability for p in paths] / exact.gradient(world, theta, gamma)[0, 0]

    def learn(estimator: Estimator) -> np.ndarray:
        seeds = seed_table(seed, runs, updates=250)
        thetas = learning_paths(estimator, world, seeds, gamma=gamma, episodes=2, step_size=0.05)
        return exact.value(world, thetas, gamma)

    values = {name: learn(each) for name, each in estimators.items()}
    pushes = {name: np.array([push(each, g) for g in gammas]) for name, each in estimators.items()}
    return Trap(gamma, values, gammas, pushes)


class Day(NamedTuple):
    states: np.ndarray  # (T,)
    actions: np.ndarray
    rewards: np.ndarray


def woodcutting_days(path: ArrayLike, seed: int = 0) -> dict[str, Day]:
    """One day under the first policy of a path, and one under its last."""

    def day(theta: np.ndarray) -> Day:
        played = rollout(woodcutter(), Softmax(theta), seed, record=Day._fields)
        return Day(played.states, played.actions, played.rewards)

    thetas = np.asarray(path)
    return {"before": day(thetas[0]), "after": day(thetas[-1])}


class Race(NamedTuple):
    step_size: float
    episodes: np.ndarray
    values: dict[str, np.ndarray]  # (runs, updates + 1)
    noiseless: np.ndarray  # (updates + 1,): the same ascent on the exact gradient


def race(estimators: dict[str, Estimator], step_size: float, runs: int = 30, seed: int = 0) -> Race:
    """Learn 50 steps of woodcutting at γ = 1, with the same step size for every estimator."""
    world, updates, episodes = woodcutter(50), 60, 4

    def learn(estimator: Estimator) -> np.ndarray:
        seeds = seed_table(seed, runs, updates)
        thetas = learning_paths(
            estimator, world, seeds, gamma=1, episodes=episodes, step_size=step_size
        )
        return exact.value(world, thetas)

    path = [UNIFORM]
    for _ in range(updates):
        path.append(path[-1] + step_size * exact.gradient(world, path[-1]))
    values = {name: learn(each) for name, each in estimators.items()}
    return Race(step_size, episodes * np.arange(updates + 1), values, exact.value(world, path))
