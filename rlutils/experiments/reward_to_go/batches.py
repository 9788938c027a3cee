"""Batches of episodes, and the student's estimates from them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlutils.checks.trials import Answer
from rlutils.lockstep import checked, stacked
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import TabularMDP

Episodes = list[np.ndarray]
Estimator = Callable[[Episodes, Episodes, float], Any]
"""From the scores and rewards of a batch of episodes, and γ, to an estimate of ∇J."""

UNIFORM = np.zeros((2, 2))
"""The θ of a woodcutter who tosses a coin."""
SHARPEN_WHEN_BLUNT = 1, 1
"""The place in θ of the weight that the notebook follows."""


def for_each_episode(rewards_to_go: Answer, rewards: Episodes, gamma: float) -> Episodes:
    """Call the student's function on each episode of a batch, and check what comes back."""
    return [checked(rewards_to_go, rewards_to_go(each, gamma), each.shape) for each in rewards]


def for_the_batch(
    gradient: Answer, scores: Episodes, returns: Episodes, gamma: float
) -> np.ndarray:
    """Call one of the student's gradient estimators, and check what comes back."""
    return checked(gradient, gradient(scores, returns, gamma), scores[0].shape[1:])


def seed_table(seed: int, runs: int, updates: int) -> np.ndarray:
    """(runs, updates): a seed for each batch."""
    return np.random.default_rng(seed).integers(2**63, size=(runs, updates))


def play_batches(
    world: TabularMDP, thetas: np.ndarray, episodes: int, seed: ArrayLike
) -> Iterator[tuple[Episodes, Episodes]]:
    """The scores and rewards of a batch of episodes, for each policy."""
    played = rollout(world, Softmax(thetas), seed, episodes, record=["scores", "rewards"])
    scores, rewards = played.split(played.scores), played.split(played.rewards)
    for first in range(0, len(scores), episodes):
        yield scores[first : first + episodes], rewards[first : first + episodes]


def batch_estimates(
    estimator: Estimator,
    world: TabularMDP,
    thetas: np.ndarray,
    gamma: float,
    episodes: int,
    seed: ArrayLike,
) -> np.ndarray:
    """One estimate for each policy in `thetas`, from a fresh batch."""
    batches = play_batches(world, thetas, episodes, seed)
    return stacked(estimator, (estimator(*batch, gamma) for batch in batches), thetas.shape[1:])
