"""What the notebook's loop needs on CartPole: features for its critic, seeds, and scores."""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import scipy.special

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.lockstep import stacked
from rlutils.progress import progress
from rlutils.rollouts import Segments, Softmax, rollout

WORLD, ENVIRONMENTS = "CartPole-v1", 8
# Of the position, the velocity, the angle and the angular velocity.
TYPICAL_SIZES = np.array([1, 1, 0.1, 1])
CENTRES = np.array(list(product([-1.5, 0, 1.5], repeat=4)))
SNAPSHOTS, EPISODES_PER_SNAPSHOT = 15, 10
CHALLENGE_STEPS, CHALLENGE_SEEDS, CHALLENGE_EPISODES = 4096, range(1000, 1020), 50


def policy(theta: np.ndarray) -> Softmax:
    """A linear softmax of the observations, each divided by its typical size."""
    return Softmax(theta, mean=0, var=TYPICAL_SIZES**2)


def critic_features(observations: np.ndarray) -> np.ndarray:
    """(T, 81): each observation's share in each of 81 overlapping Gaussian bumps."""
    closeness = observations / TYPICAL_SIZES @ CENTRES.T - 0.5 * np.sum(CENTRES**2, axis=1)
    return scipy.special.softmax(closeness, axis=1)


class CriticComparison(NamedTuple):
    steps: np.ndarray  # (snapshots,): taken in training so far
    returns: dict[tuple[float, float], np.ndarray]  # by (critic_step, λ): (runs, snapshots)


def compare_on_cartpole(
    actor_critic: Answer,
    settings: list[tuple[float, float]],
    runs: int,
    seed: int = 0,
    *,
    updates: int,
    steps: int,
    **more: Any,
) -> CriticComparison:
    """Train with each (critic_step, λ) on the same seeds. Score on fresh, whole episodes."""
    snapshots = np.linspace(0, updates, SNAPSHOTS + 1).astype(int)
    returns: dict[tuple[float, float], list] = {setting: [] for setting in settings}
    for (critic_step, lam), run in progress(list(product(settings, range(runs))), "Training"):
        segments = Segments(WORLD, seed + run, ENVIRONMENTS)
        path = actor_critic(
            segments, updates=updates, steps=steps, lam=lam, critic_step=critic_step, **more
        )
        test_seed = -1 - (seed + run)  # Negative, so that no run has trained on it.
        played = rollout(WORLD, policy(np.array(path)[snapshots]), test_seed, EPISODES_PER_SNAPSHOT)
        returns[critic_step, lam].append(played.returns.mean(axis=1))
    taken = snapshots * steps * ENVIRONMENTS
    return CriticComparison(taken, {setting: np.array(rows) for setting, rows in returns.items()})


def episodes_before_and_after(thetas: list[np.ndarray], seed: int = 0) -> dict[str, np.ndarray]:
    """The observations of one episode under the first θ, and of one under the last."""
    return {
        title: rollout(WORLD, policy(theta), seed, record="observations").observations
        for title, theta in (("before", thetas[0]), ("after", thetas[-1]))
    }


class _BudgetedSegments(Segments):
    """CartPole's environments, which refuse to go beyond the challenge's budget."""

    left = CHALLENGE_STEPS

    def _play(self, policy: Any, steps: int, record: frozenset[str]) -> Any:
        if steps * ENVIRONMENTS > self.left:
            raise CourseError(
                f"The budget is {CHALLENGE_STEPS:,} steps, which is "
                f"{CHALLENGE_STEPS // ENVIRONMENTS} for each of the {ENVIRONMENTS} environments."
            )
        played = super()._play(policy, steps, record)
        self.left -= steps * ENVIRONMENTS
        return played


def challenge_score(entry: Callable[[Segments], np.ndarray]) -> float:
    """The mean return of the θ that `entry(segments)` learns, over the challenge's seeds."""
    trained = (entry(_BudgetedSegments(WORLD, seed, ENVIRONMENTS)) for seed in CHALLENGE_SEEDS)
    thetas = stacked(entry, trained, (2, 4))
    return float(rollout(WORLD, policy(thetas), 0, CHALLENGE_EPISODES).returns.mean())
