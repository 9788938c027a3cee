"""One decision and its reward: a throw at a target, and a bandit."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.worlds import bandit

TARGET = (1.0, 3.0)


def bell(z: np.ndarray) -> np.ndarray:
    """The standard normal density."""
    return np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)


def hit_chance(mean: np.ndarray) -> np.ndarray:
    """The probability that a throw with σ = 1 lands on the target."""
    return ndtr(TARGET[1] - mean) - ndtr(TARGET[0] - mean)


def hit_gradient(mean: float) -> np.ndarray:
    """Its derivatives by the mean and by log σ, at σ = 1."""
    edges = np.subtract(TARGET, mean)
    return np.array([bell(edges), edges * bell(edges)]) @ [1, -1]


class Throws(NamedTuple):
    x: np.ndarray  # (L,)
    hits: np.ndarray  # (L,)
    scores: np.ndarray  # (L, 2): by the mean and by log σ
    estimate: np.ndarray  # (2,)


def _throw(score: Answer, gradient: Answer, mean: float, noise: np.ndarray) -> Throws:
    x = mean + noise
    hits = ((TARGET[0] <= x) & (x <= TARGET[1])).astype(float)
    pair = score(x.copy(), np.full_like(x, mean), np.zeros_like(x))
    scores = checked(score, pair, (2, len(x))).T
    return Throws(x, hits, scores, checked(gradient, gradient(scores, hits), (2,)))


def target_practice(
    gaussian_score: Answer, score_function_gradient: Answer, throws: int = 200, seed: int = 0
) -> dict[float, Throws]:
    """One batch of throws for each aim from -1 to 5."""
    rng = np.random.default_rng(seed)
    return {
        mean: _throw(gaussian_score, score_function_gradient, mean, rng.normal(size=throws))
        for mean in np.linspace(-1, 5, 25).tolist()
    }


class Convergence(NamedTuple):
    sizes: np.ndarray  # (K,)
    estimates: np.ndarray  # (runs, K, 2)
    truth: np.ndarray  # (2,)


def convergence(
    gaussian_score: Answer, score_function_gradient: Answer, runs: int = 100, seed: int = 0
) -> Convergence:
    """Independent estimates at an aim of 0.5, from ever more throws."""
    rng, mean, sizes = np.random.default_rng(seed), 0.5, 4 ** np.arange(1, 7)
    answers = gaussian_score, score_function_gradient
    estimates = [
        [_throw(*answers, mean, rng.normal(size=size)).estimate for size in sizes]
        for _ in progress(range(runs), "Throwing")
    ]
    return Convergence(sizes, np.array(estimates), hit_gradient(mean))


class BanditRuns(NamedTuple):
    starts: np.ndarray  # (K,): the first probability of the worse arm
    worse: np.ndarray  # (K, runs, pulls + 1): that probability after each pull
    grid: np.ndarray  # (G,) probabilities of the worse arm
    drift: np.ndarray  # (G,): the expected update of its logit's lead, for a step size of 1


def bandit_runs(direction: Answer, runs: int = 20, pulls: int = 600, seed: int = 0) -> BanditRuns:
    """Learn by θ ← θ + α·reward·direction(probs, features, action) on arms that pay 1 and 2."""
    world, starts, step_size = bandit((1, 2)), np.array([0.5, 0.8]), 0.05

    def updates(probs: np.ndarray, actions: np.ndarray) -> np.ndarray:
        results = (direction(p.copy(), np.ones(1), a) for p, a in zip(probs, actions, strict=True))
        return world.rewards[0, actions, None, None] * stacked(direction, results, (2, 1))

    rng = np.random.default_rng(seed)
    thetas = np.log([starts, 1 - starts]).T.repeat(runs, axis=0)[..., None]
    history = [exact.action_probabilities(world, thetas)[:, 0]]
    for _ in progress(range(pulls), "Pulling"):
        actions = (rng.random(len(thetas)) > history[-1][:, 0]).astype(int)
        thetas = thetas + step_size * updates(history[-1], actions)
        history.append(exact.action_probabilities(world, thetas)[:, 0])
    grid = np.linspace(0.005, 0.995, 100)
    probs = np.column_stack([grid, 1 - grid])
    by_arm = [updates(probs, np.full(len(grid), arm))[..., 0] @ [1, -1] for arm in range(2)]
    worse = np.array(history)[..., 0].T.reshape(len(starts), runs, -1)
    return BanditRuns(starts, worse, grid, np.average(by_arm, axis=0, weights=probs.T))
