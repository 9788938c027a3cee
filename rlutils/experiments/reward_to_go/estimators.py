"""Baselines and estimators, held against the exact gradient of a fixed policy."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.reward_to_go.batches import (
    SHARPEN_WHEN_BLUNT,
    UNIFORM,
    Estimator,
    batch_estimates,
    for_each_episode,
    for_the_batch,
    play_batches,
    seed_table,
)
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import TabularMDP, bandit
from rlutils.worlds.woodcutter import woodcutter


class Baselines(NamedTuple):
    sizes: np.ndarray  # (K,)
    shares: dict[str, np.ndarray]  # (runs, K): estimates over the exact gradient


def compare_baselines(baselines: dict[str, Answer], runs: int = 1000, seed: int = 0) -> Baselines:
    """Estimate the gradient of a bandit that pays 10 or 11, with each rule for the baseline."""
    world, sizes, theta = bandit((10, 11)), np.array([2, 3, 4, 6, 10, 16]), np.zeros((2, 1))
    truth = exact.gradient(world, theta)[1, 0]
    played = rollout(world, Softmax(theta), seed, runs * sizes.sum(), record="scores")
    returns, scores = (
        np.split(rows.reshape(runs, -1), sizes.cumsum()[:-1], axis=1)
        for rows in (played.returns, played.scores[:, 1, 0])
    )

    def shares(baseline: Answer) -> Iterator[np.ndarray]:
        for paid, score in zip(returns, scores, strict=True):
            levels = stacked(baseline, map(baseline, paid.copy()), paid.shape[1:])
            yield ((paid - levels) * score).mean(axis=1) / truth

    return Baselines(sizes, {name: np.array([*shares(b)]).T for name, b in baselines.items()})


def usual_returns(world: TabularMDP, theta: np.ndarray) -> np.ndarray:
    """The exact mean G_t at γ = 1 of episodes that are in state s at step t, as a table (T, S)."""
    starts = [replace(world, start=row) for row in np.eye(len(world.start))]
    remaining = range(world.horizon, 0, -1)
    return np.array([[exact.value(each, theta, horizon=n) for each in starts] for n in remaining])


class StateBaseline(NamedTuple):
    estimates: dict[str, np.ndarray]  # (runs,), for the weight of sharpening a blunt axe
    truth: float


def state_baseline(
    better_than_usual: Answer,
    rewards_to_go: Answer,
    reward_to_go_gradient: Answer,
    seed: int = 0,
) -> StateBaseline:
    """Estimates from 200 days of 20 steps each, without a baseline and with the student's."""
    world, runs, days = woodcutter(20), 40, 200
    usual = usual_returns(world, UNIFORM)

    def estimates(key: int) -> list[np.ndarray]:
        # One step more than the day has, to see the state in which it ends.
        record = ["states", "scores", "rewards"]
        played = rollout(world, Softmax(UNIFORM), key, days, world.horizon + 1, record)
        scores = [each[:-1] for each in played.split(played.scores)]
        rewards = [each[:-1] for each in played.split(played.rewards)]
        returns = for_each_episode(rewards_to_go, rewards, gamma=1)
        results = (
            better_than_usual(to_go.copy(), states[0], states[1:], usual)
            for to_go, states in zip(returns, played.split(played.states), strict=True)
        )
        centred = list(stacked(better_than_usual, results, (world.horizon,)))
        return [
            for_the_batch(reward_to_go_gradient, scores, weights, gamma=1)[SHARPEN_WHEN_BLUNT]
            for weights in (returns, centred)
        ]

    without, with_it = np.transpose([estimates(key) for key in seed_table(seed, runs, 1)[:, 0]])
    truth = exact.gradient(world, UNIFORM)[SHARPEN_WHEN_BLUNT]
    return StateBaseline({"no baseline": without, "your baseline": with_it}, truth)


class HorizonSweep(NamedTuple):
    gamma: float
    horizons: np.ndarray
    bias: dict[str, np.ndarray]  # the measured bias's length, in standard errors
    variance: dict[str, np.ndarray]


def horizon_sweep(
    estimators: dict[str, Estimator],
    bias_and_variance: Answer,
    gamma: float,
    runs: int = 150,
    seed: int = 0,
) -> HorizonSweep:
    """Hold `runs` estimates of 8 episodes each against ∇J, for ever longer woodcutting."""
    horizons, thetas = 2 ** np.arange(1, 8), np.zeros((runs, *UNIFORM.shape))

    def measure(estimator: Estimator, horizon: int) -> tuple[float, float]:
        # Every estimator meets the same episodes.
        world, rng = woodcutter(horizon), np.random.default_rng([seed, horizon])
        estimates = batch_estimates(
            estimator, world, thetas, gamma, episodes=8, seed=rng.integers(2**62)
        )
        match bias_and_variance(estimates, exact.gradient(world, UNIFORM, gamma)):
            case (bias, variance):
                length = np.linalg.norm(checked(bias_and_variance, bias, UNIFORM.shape))
                spread = float(checked(bias_and_variance, variance, ()))
                return (length / np.sqrt(spread / runs) if spread > 0 else np.nan), spread
        raise CourseError("Your `bias_and_variance` must return a pair: (bias, variance).")

    measured = {
        name: np.array([measure(estimator, horizon) for horizon in horizons.tolist()]).T
        for name, estimator in progress(estimators.items(), "Estimating")
    }
    return HorizonSweep(
        gamma,
        horizons,
        bias={name: biases for name, (biases, _) in measured.items()},
        variance={name: variances for name, (_, variances) in measured.items()},
    )


def estimation_challenge(estimate: Answer, seed: int = 5000) -> float:
    """The root-mean-square error of `estimate(scores, rewards)`, over that of guessing zero.

    Each of 1000 random policies plays four 50-step days of woodcutting, at γ = 1.
    """
    rng, world = np.random.default_rng(seed), woodcutter(50)
    thetas = rng.normal(0, 0.7, (1000, *UNIFORM.shape))
    batches = play_batches(world, thetas, episodes=4, seed=rng.integers(2**62))
    estimates = stacked(estimate, (estimate(*batch) for batch in batches), UNIFORM.shape)
    truth = exact.gradient(world, thetas)
    return float(np.linalg.norm(estimates - truth) / np.linalg.norm(truth))
