"""How well the student's estimators measure a slope, without noise and with it."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlutils.checks.trials import Answer
from rlutils.lockstep import checked, stacked
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import short_corridor

Objective = Callable[[np.ndarray], float]

CORRIDOR = short_corridor()
SLOPE_AT_ZERO = 2.0
CORRIDOR_EPISODES = 1000
TARGET_ERROR = 0.5


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def corridor_objective(theta: ArrayLike) -> Any:
    """The short corridor's exact J, where θ (..., 1) is the logit of "right"."""
    logit = np.asarray(theta, dtype=float)[..., 0]
    return -6 - 4 * np.exp(-logit) - 2 * np.exp(logit)


def corridor_variance(logit: float) -> float:
    """The variance of one episode's return, from the absorbing chain's expected visits."""
    probs = np.array([1, np.exp(logit)]) / (1 + np.exp(logit))
    visits = np.linalg.inv(np.eye(3) - probs @ CORRIDOR.transitions)
    steps = visits.sum(axis=1)
    return (2 * visits @ steps - steps - steps**2)[0]


def _episode_returns(theta: ArrayLike, seed: int) -> np.ndarray:
    return rollout(CORRIDOR, Softmax(np.array([[0], theta])), seed, CORRIDOR_EPISODES).returns


def corridor_returns(theta: ArrayLike, seed: int) -> float:
    """The mean return of sampled episodes: `corridor_objective` with noise."""
    return _episode_returns(theta, seed).mean()


def _slope_at_zero(estimator: Answer, objective: Objective, epsilon: float) -> float:
    return checked(estimator, estimator(objective, np.zeros(1), epsilon), (1,))[0]


class ExactDifferences(NamedTuple):
    epsilons: np.ndarray
    forward: np.ndarray
    central: np.ndarray
    rounded: np.ndarray  # the central difference again, from scores of single precision


def exact_slopes(forward: Answer, central: Answer, epsilons: ArrayLike) -> ExactDifferences:
    """Both estimates of the corridor's slope at θ = 0, from evaluations without noise."""

    def rounded(theta: np.ndarray) -> float:
        return np.float64(np.float32(corridor_objective(theta)))

    def slopes(estimator: Answer, objective: Objective) -> np.ndarray:
        return np.array([_slope_at_zero(estimator, objective, epsilon) for epsilon in sizes])

    sizes = np.asarray(epsilons)
    return ExactDifferences(
        sizes,
        forward=slopes(forward, corridor_objective),
        central=slopes(central, corridor_objective),
        rounded=slopes(central, rounded),
    )


class NoisyErrors(NamedTuple):
    epsilons: np.ndarray
    measured: dict[str, np.ndarray]  # root mean square errors
    theory: dict[str, np.ndarray]
    repeats: int
    bias: np.ndarray  # the central difference's error without noise
    differing: np.ndarray  # the share of paired episodes whose returns differ, on a common seed


def errors_under_noise(
    forward: Answer, central: Answer, repeats: int = 50, seed: int = 0
) -> NoisyErrors:
    rng, epsilons = np.random.default_rng(seed), np.geomspace(0.003, 2.5, 13)

    def fresh() -> Objective:
        return lambda theta: corridor_returns(theta, new_seed(rng))

    def common() -> Objective:
        return partial(corridor_returns, seed=new_seed(rng))

    def error(estimator: Answer, objective: Callable[[], Objective], epsilon: float) -> float:
        slopes = np.array([_slope_at_zero(estimator, objective(), epsilon) for _ in range(repeats)])
        return np.sqrt(np.mean((slopes - SLOPE_AT_ZERO) ** 2))

    methods = {
        "forward": (forward, fresh),
        "central": (central, fresh),
        "central, common random numbers": (central, common),
    }
    measured = {name: np.array([error(*m, e) for e in epsilons]) for name, m in methods.items()}
    ahead, behind = (np.array([corridor_variance(s * e) for e in epsilons]) for s in (1, -1))
    forward_bias = (4 * -np.expm1(-epsilons) - 2 * np.expm1(epsilons)) / epsilons - SLOPE_AT_ZERO
    central_bias = 2 * np.sinh(epsilons) / epsilons - SLOPE_AT_ZERO
    scale = epsilons * np.sqrt(CORRIDOR_EPISODES)
    theory = {
        "forward": np.hypot(forward_bias, np.sqrt(ahead + corridor_variance(0)) / scale),
        "central": np.hypot(central_bias, np.sqrt(ahead + behind) / (2 * scale)),
    }

    def differing(epsilon: float, seed: int) -> float:
        return np.mean(_episode_returns([epsilon], seed) != _episode_returns([-epsilon], seed))

    shares = [np.mean([differing(e, new_seed(rng)) for _ in range(5)]) for e in epsilons]
    return NoisyErrors(epsilons, measured, theory, repeats, central_bias, np.array(shares))


def _walk_corridor(theta: np.ndarray, rng: np.random.Generator) -> float:
    """The return of one episode, with one draw from `rng` for each step."""
    right, cell, steps = 1 / (1 + math.exp(-theta[0])), 0, 0
    while cell < len(CORRIDOR.start):
        is_switched = cell == 1
        cell = cell + 1 if (rng.random() < right) != is_switched else max(cell - 1, 0)
        steps += 1
    return -steps


def paired_slopes(paired_rise: Answer, repeats: int = 100, seed: int = 0) -> dict[str, np.ndarray]:
    """Estimates of the corridor's slope at 0, each from 200 pairs of episodes at θ = ±0.02."""
    rng, epsilon, pairs = np.random.default_rng(seed), 0.02, 200
    ahead, behind = np.array([[epsilon], [-epsilon]])
    unpaired = [
        np.mean([_walk_corridor(ahead, rng) - _walk_corridor(behind, rng) for _ in range(pairs)])
        for _ in range(repeats)
    ]
    seeds = rng.integers(2**63, size=(repeats, pairs))
    results = (paired_rise(_walk_corridor, ahead, behind, each) for each in seeds)
    return {
        "independent luck": np.array(unpaired) / (2 * epsilon),
        "your paired_rise": stacked(paired_rise, results, ()) / (2 * epsilon),
    }


class Costs(NamedTuple):
    noise: float
    dimensions: np.ndarray
    measured: dict[str, np.ndarray]
    theory: dict[str, np.ndarray]


def cost_by_dimension(central: Answer, spsa: Answer, noise: float, seed: int = 0) -> Costs:
    """The evaluations needed to average estimates down to an error of `TARGET_ERROR`.

    The objective is a plane whose gradient has length 1, and ε = 1, so no estimate has a bias.
    """
    rng, sizes = np.random.default_rng(seed), 2 ** np.arange(1, 9)

    def cost(estimator: Answer, size: int, repeats: int, *extra: Any) -> float:
        gradient, evaluations = np.full(size, size**-0.5), 0

        def plane(theta: np.ndarray) -> float:
            nonlocal evaluations
            evaluations += 1
            return gradient @ theta + noise * rng.normal()

        results = (estimator(plane, np.zeros(size), 1.0, *extra) for _ in range(repeats))
        errors = stacked(estimator, results, (size,)) - gradient
        return evaluations / repeats * max(1, np.sum(errors**2) / repeats / TARGET_ERROR**2)

    measured = {
        "central": np.array([cost(central, size, 1024 // size) for size in sizes.tolist()]),
        "SPSA": np.array([cost(spsa, size, 400, rng) for size in sizes.tolist()]),
    }
    from_noise = sizes * noise**2 / 2
    theory = {
        "central": 2 * sizes * np.maximum(1, from_noise / TARGET_ERROR**2),
        "SPSA": 2 * (sizes - 1 + from_noise) / TARGET_ERROR**2,
    }
    return Costs(noise, sizes, measured, theory)
