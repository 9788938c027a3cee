"""The student's ascent on objectives of one parameter, whose peaks are known."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.fdsa.slopes import Objective
from rlutils.lockstep import checked
from rlutils.progress import progress

Schedule = tuple[ArrayLike, ArrayLike]  # step sizes and epsilons

# Both have their top, -1, at θ = 0, and the same curvature there.
PEAKS = {
    "symmetric": lambda theta: -np.cosh(theta[..., 0]),
    "lopsided": lambda theta: theta[..., 0] - np.exp(theta[..., 0]),
}
# Each basket's near edge, far edge and reward.
BASKETS = ((1, 3, 1), (5, 7, 2))


def schedule(gains: Answer, iterations: int, a: float, c: float, stability: float) -> np.ndarray:
    """The student's step sizes and epsilons, as the two rows of an array."""
    both = checked(gains, gains(iterations, a, c, stability), (2, iterations))
    if both[1].min() <= 0:
        raise CourseError("Your `spall_gains` returned an ε that is not positive. Run its check.")
    return both


def _ascend(
    ascent: Answer, central: Answer, objective: Objective, start: float, gains: Schedule
) -> np.ndarray:
    """The path (K + 1,) of the student's loop. A failure is blamed on the function that failed."""
    step_sizes, epsilons = np.array(gains, dtype=float)

    def estimate(theta: np.ndarray, epsilon: float) -> np.ndarray:
        return checked(central, central(objective, np.asarray(theta), epsilon), np.shape(theta))

    with np.errstate(all="ignore"):
        path = ascent(estimate, np.array([start]), step_sizes, epsilons)
    return checked(ascent, path, (len(step_sizes) + 1, 1))[:, 0]


def compare_schedules(
    ascent: Answer,
    central: Answer,
    schedules: Mapping[str, Schedule],
    runs: int = 20,
    seed: int = 0,
) -> dict[str, dict[str, np.ndarray]]:
    """By schedule and peak, the paths (runs, K + 1) from θ = -1.5, with unit noise on J."""
    rng = np.random.default_rng(seed)

    def paths(peak: Objective, gains: Schedule) -> np.ndarray:
        climb = partial(_ascend, ascent, central, lambda theta: peak(theta) + rng.normal())
        return np.array([climb(start=-1.5, gains=gains) for _ in range(runs)])

    return {
        name: {shape: paths(peak, gains) for shape, peak in PEAKS.items()}
        for name, gains in progress(schedules.items(), "Climbing")
    }


def basket_objective(theta: np.ndarray) -> Any:
    """The exact expected reward of a throw that lands at N(θ, 1), for aims θ (..., 1)."""
    aim = theta[..., 0]
    return sum(reward * (ndtr(far - aim) - ndtr(near - aim)) for near, far, reward in BASKETS)


def climb_baskets(
    ascent: Answer, central: Answer, starts: ArrayLike, gains: Schedule
) -> np.ndarray:
    """The paths (starts, K + 1) of ascent on the exact `basket_objective`."""
    aims = np.asarray(starts, dtype=float)
    return np.array([_ascend(ascent, central, basket_objective, aim, gains) for aim in aims])
