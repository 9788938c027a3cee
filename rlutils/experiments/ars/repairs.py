"""What each of ARS's three repairs buys."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, wraps
from typing import Any, NamedTuple

import numpy as np

from rlutils import exact
from rlutils.ars import Curves, Method, sweep
from rlutils.checks.trials import Answer
from rlutils.experiments.ars.settings import usual_v2t
from rlutils.experiments.ars.worlds import CARTPOLE, LQR, MOUNTAIN_CAR
from rlutils.progress import progress
from rlutils.rollouts import Greedy, Softmax, parameter_shape, rollout

REWARD_SCALES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
# Step sizes are tuned on seeds that no figure shows.
TUNING_SEEDS = range(10**6, 10**6 + 16)
BRS_STEP_SIZES = (3e-5, 1e-4, 3e-4, 1e-3, 3e-3)
ARS_STEP_SIZES = (1e-3, 3e-3, 1e-2, 3e-2, 1e-1)


def reward_scales(
    brs_update: Answer, ars_update: Answer, seeds: Iterable[int] = range(30)
) -> dict[float, dict[str, Curves]]:
    """BRS and V1 on CartPole, with every reward multiplied by each of `REWARD_SCALES`."""

    def scaled(update: Answer, scale: float) -> Answer:
        @wraps(update)
        def scaled_update(theta: Any, deltas: Any, plus: Any, minus: Any, *settings: float) -> Any:
            return update(theta, deltas, scale * plus, scale * minus, *settings)

        return scaled_update

    def curves(update: Answer, scale: float, step_size: float, top_b: int | None) -> Curves:
        method = Method(
            CARTPOLE, scaled(update, scale), step_size, noise=0.03, directions=8, top_b=top_b
        )
        return sweep(method, seeds, iterations=12, test_episodes=3)

    return {
        scale: {
            "BRS": curves(brs_update, scale, step_size=3e-4, top_b=None),
            "V1": curves(ars_update, scale, step_size=0.03, top_b=8),
        }
        for scale in progress(REWARD_SCALES, "Reward scales")
    }


class Regulation(NamedTuple):
    curves: dict[str, Curves]
    costs: np.ndarray  # (S, K): V1's, exact; infinite for an unstable controller
    learned: np.ndarray  # the mean over seeds of V1's last θ
    best_theta: np.ndarray
    best_cost: float


def regulator(
    brs_update: Answer, ars_update: Answer, seeds: Iterable[int] = range(20)
) -> Regulation:
    search = partial(Method, LQR, noise=0.01, directions=8)
    methods = {
        "V1, α = 0.003": search(ars_update, step_size=0.003, top_b=8),
        "BRS, α = 1e-12": search(brs_update, step_size=1e-12),
        "BRS, α = 1e-10": search(brs_update, step_size=1e-10),
    }
    curves = {
        name: sweep(method, seeds, iterations=60, every=2, test_episodes=1)
        for name, method in methods.items()
    }
    v1 = next(iter(curves.values()))
    costs = np.array([[exact.lqr_cost(theta) for theta in run] for run in v1.thetas])
    return Regulation(curves, costs, v1.final.theta.mean(axis=0), *exact.lqr_optimum())


def mountain_car_states(episodes: int = 30) -> np.ndarray:
    """The observations (steps, 2) of a car that pushes at random."""
    policy = Softmax(np.zeros(parameter_shape(MOUNTAIN_CAR)))
    return rollout(MOUNTAIN_CAR, policy, 0, episodes, record="observations").observations


def random_drivers(mean: np.ndarray, var: np.ndarray, seed: int = 0) -> dict[str, float]:
    """The share of 1,000 random linear policies that reach the goal, by what they are shown."""
    thetas = np.random.default_rng(seed).standard_normal((1000, *parameter_shape(MOUNTAIN_CAR)))
    policies = {
        "raw states": Greedy(thetas),
        "centred only": Greedy(thetas, mean=mean, var=1),
        "scaled only": Greedy(thetas, mean=0, var=var),
        "centred and scaled": Greedy(thetas, mean=mean, var=var),
    }
    return {
        name: float(rollout(MOUNTAIN_CAR, policy, seed).terminated.mean())
        for name, policy in policies.items()
    }


def ablation(
    brs_update: Answer,
    ars_update: Answer,
    update_moments: Answer,
    seeds: Iterable[int] = range(100),
) -> dict[str, dict[str, Curves]]:
    """Each version on each world, at the best of five step sizes."""

    def tuned(world: str, top_b: int | None, moments: Answer | None) -> Curves:
        is_brs = top_b is None
        update = brs_update if is_brs else ars_update

        def curves(step_size: float, chosen: Iterable[int]) -> Curves:
            method = Method(
                world,
                update,
                step_size,
                noise=0.03,
                directions=32,
                top_b=top_b,
                update_moments=moments,
            )
            return sweep(method, chosen, iterations=4, test_episodes=3)

        step_sizes = BRS_STEP_SIZES if is_brs else ARS_STEP_SIZES
        best = max(step_sizes, key=lambda size: curves(size, TUNING_SEEDS).scores.mean())
        return curves(best, seeds)

    versions = {
        "BRS": (None, None),
        "V1": (32, None),
        "V1-t": (2, None),
        "V2": (32, update_moments),
        "V2-t": (2, update_moments),
    }
    return {
        world: {name: tuned(world, *version) for name, version in versions.items()}
        for world in progress([CARTPOLE, MOUNTAIN_CAR], "Ablation")
    }


class Saved(NamedTuple):
    scores: dict[str, np.ndarray]  # (S,)
    drives: dict[str, np.ndarray]  # (T, 2): the observations of the first run's first episode


def saved_weights(
    ars_update: Answer, update_moments: Answer, seeds: Iterable[int] = range(50)
) -> Saved:
    """V2-t's MountainCar policies, with and without their moments."""
    method = replace(usual_v2t(MOUNTAIN_CAR, ars_update, update_moments), directions=16)
    runs = sweep(method, seeds, iterations=5, every=5).final
    policies = {
        "at the end of training": method.policy(runs.theta, runs.mean, runs.var),
        "loaded from the file": Greedy(runs.theta),
    }
    played = {
        name: rollout(MOUNTAIN_CAR, policy, seed=0, episodes=10, record="observations")
        for name, policy in policies.items()
    }
    return Saved(
        {name: each.returns.mean(axis=1) for name, each in played.items()},
        {name: each.split(each.observations)[0] for name, each in played.items()},
    )
