"""What discounting does to returns, and which rewards an action answers for."""

from typing import NamedTuple

import numpy as np

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.experiments.reward_to_go.batches import SHARPEN_WHEN_BLUNT, UNIFORM
from rlutils.lockstep import checked, stacked
from rlutils.worlds.woodcutter import woodcutter


def circle_or_end(discounted_return: Answer) -> list[tuple[str, float, float, float]]:
    """For each γ: the return of circling, its limit 1/(1 - γ), and the return of walking on."""

    def worth(rewards: np.ndarray, gamma: float) -> float:
        return float(checked(discounted_return, discounted_return(rewards.copy(), gamma), ()))

    circling, walking = np.ones(40_000), np.array([1.0, 1, 1, 1000])
    return [
        (str(gamma), worth(circling, gamma), 1 / (1 - gamma), worth(walking, gamma))
        for gamma in (0.5, 0.9, 0.99, 0.9995)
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


class Terms(NamedTuple):
    mean: np.ndarray  # (T, T): by the action's step t and the reward's step k
    std: np.ndarray


def credit_terms(horizon: int = 6) -> Terms:
    """The exact moments of r_k × score_t, for the weight of sharpening a blunt axe."""
    paths = exact.trajectories(woodcutter(horizon), UNIFORM)
    chances = [path.probability for path in paths]
    terms = np.array(
        [np.outer(path.scores[:, *SHARPEN_WHEN_BLUNT], path.rewards) for path in paths]
    )
    mean = np.average(terms, axis=0, weights=chances)
    return Terms(mean, np.sqrt(np.average((terms - mean) ** 2, axis=0, weights=chances)))
