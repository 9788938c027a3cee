"""The experiments of notebook 5. They call the student's functions and return numbers."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import TabularMDP, bandit, discount_trap
from rlutils.worlds.woodcutter import woodcutter

Episodes = list[np.ndarray]
Estimator = Callable[[Episodes, Episodes, float], Any]
"""From the scores and rewards of a batch of episodes, and γ, to an estimate of ∇J."""

UNIFORM = np.zeros((2, 2))


def circle_or_end(discounted_return: Answer) -> list[tuple[str, float, float, float]]:
    """For each γ: the return of circling, its limit 1/(1 - γ), and the return of walking on."""

    def worth(rewards: np.ndarray, gamma: float) -> float:
        return float(checked(discounted_return, discounted_return(rewards, gamma), ()))

    return [
        (str(g), worth(np.ones(40_000), g), 1 / (1 - g), worth(np.array([1.0, 1, 1, 1000]), g))
        for g in (0.5, 0.9, 0.99, 0.9995)
    ]


class Echoes(NamedTuple):
    rewards: np.ndarray  # (T,)
    returns: dict[float, np.ndarray]  # (T,) for each γ


def echoes(rewards_to_go: Answer) -> Echoes:
    """The rewards-to-go of one episode with three rewards, for a range of γ."""
    rewards = np.zeros(40)
    rewards[[9, 22, 36]] = 2, -3, 5
    gammas = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
    results = stacked(rewards_to_go, (rewards_to_go(rewards.copy(), g) for g in gammas), (40,))
    return Echoes(rewards, dict(zip(gammas, results, strict=True)))


def for_each_episode(rewards_to_go: Answer, rewards: Episodes, gamma: float) -> Episodes:
    """Call the student's function on each episode of a batch, and check what comes back."""
    return [checked(rewards_to_go, rewards_to_go(each, gamma), each.shape) for each in rewards]


def for_the_batch(
    gradient: Answer, scores: Episodes, returns: Episodes, gamma: float
) -> np.ndarray:
    """Call one of the student's gradient estimators, and check what comes back."""
    return checked(gradient, gradient(scores, returns, gamma), scores[0].shape[1:])


class Terms(NamedTuple):
    mean: np.ndarray  # (T, T): by the action's step t and the reward's step k
    std: np.ndarray


def credit_terms(horizon: int = 6) -> Terms:
    """The exact moments of r_k × score_t, for the weight of sharpening a blunt axe."""
    paths = exact.trajectories(woodcutter(horizon), UNIFORM)
    chances = [path.probability for path in paths]
    terms = np.array([np.outer(path.scores[:, 1, 1], path.rewards) for path in paths])
    mean = np.average(terms, axis=0, weights=chances)
    return Terms(mean, np.sqrt(np.average((terms - mean) ** 2, axis=0, weights=chances)))


def _batches(
    world: TabularMDP, thetas: np.ndarray, episodes: int, seed: ArrayLike
) -> Iterator[tuple[Episodes, Episodes]]:
    """The scores and rewards of a batch of episodes, for each policy."""
    played = rollout(world, Softmax(thetas), seed, episodes, record=["scores", "rewards"])
    scores, rewards = played.split(played.scores), played.split(played.rewards)
    for first in range(0, len(scores), episodes):
        yield scores[first : first + episodes], rewards[first : first + episodes]


def _estimates(
    estimator: Estimator,
    world: TabularMDP,
    thetas: np.ndarray,
    gamma: float,
    episodes: int,
    seed: ArrayLike,
) -> np.ndarray:
    """One estimate for each policy in `thetas`, from a fresh batch."""
    batches = _batches(world, thetas, episodes, seed)
    return stacked(estimator, (estimator(*batch, gamma) for batch in batches), thetas.shape[1:])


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
        step = step_size * _estimates(estimator, world, history[-1], gamma, episodes, column)
        history.append(history[-1] + step)
    return np.stack(history, axis=1)


def _seeds(seed: int, runs: int, updates: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(2**63, size=(runs, updates))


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
        seeds = _seeds(seed, runs, updates=250)
        thetas = learning_paths(estimator, world, seeds, gamma=gamma, episodes=2, step_size=0.05)
        return exact.value(world, thetas, gamma)

    values = {name: learn(each) for name, each in estimators.items()}
    pushes = {name: np.array([push(each, g) for g in gammas]) for name, each in estimators.items()}
    return Trap(gamma, values, gammas, pushes)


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
        returns = for_each_episode(rewards_to_go, [r[:-1] for r in played.split(played.rewards)], 1)
        episodes = zip(returns, played.split(played.states), strict=True)
        results = (better_than_usual(g.copy(), s[0], s[1:], usual) for g, s in episodes)
        centred = list(stacked(better_than_usual, results, (world.horizon,)))
        return [
            for_the_batch(reward_to_go_gradient, scores, w, 1)[1, 1] for w in (returns, centred)
        ]

    without, with_it = np.transpose([estimates(key) for key in _seeds(seed, runs, 1)[:, 0]])
    truth = exact.gradient(world, UNIFORM)[1, 1]
    return StateBaseline({"no baseline": without, "your baseline": with_it}, truth)


class Sweep(NamedTuple):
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
) -> Sweep:
    """Hold `runs` estimates of 8 episodes each against ∇J, for ever longer woodcutting."""
    horizons, thetas = 2 ** np.arange(1, 8), np.zeros((runs, *UNIFORM.shape))

    def measure(estimator: Estimator, horizon: int) -> tuple[float, float]:
        # Every estimator meets the same episodes.
        world, rng = woodcutter(horizon), np.random.default_rng([seed, horizon])
        estimates = _estimates(estimator, world, thetas, gamma, 8, rng.integers(2**62))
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
    bias, variance = ({name: rows[i] for name, rows in measured.items()} for i in range(2))
    return Sweep(gamma, horizons, bias, variance)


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
        seeds = _seeds(seed, runs, updates)
        thetas = learning_paths(
            estimator, world, seeds, gamma=1, episodes=episodes, step_size=step_size
        )
        return exact.value(world, thetas)

    path = [UNIFORM]
    for _ in range(updates):
        path.append(path[-1] + step_size * exact.gradient(world, path[-1]))
    values = {name: learn(each) for name, each in estimators.items()}
    return Race(step_size, episodes * np.arange(updates + 1), values, exact.value(world, path))


def estimation_challenge(estimate: Answer, seed: int = 5000) -> float:
    """The root-mean-square error of `estimate(scores, rewards)`, over that of guessing zero.

    Each of 1000 random policies plays four 50-step days of woodcutting, at γ = 1.
    """
    rng, world = np.random.default_rng(seed), woodcutter(50)
    thetas = rng.normal(0, 0.7, (1000, *UNIFORM.shape))
    batches = _batches(world, thetas, episodes=4, seed=rng.integers(2**62))
    estimates = stacked(estimate, (estimate(*batch) for batch in batches), UNIFORM.shape)
    truth = exact.gradient(world, thetas)
    return float(np.linalg.norm(estimates - truth) / np.linalg.norm(truth))
