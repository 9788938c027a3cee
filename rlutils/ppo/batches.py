"""Playing a batch of steps for each agent of a stack.

`Batch` comes from the checks, which hand the same class to a student's update, and cannot import
this package: they must load without PyTorch.
"""

from collections.abc import Sequence

import numpy as np

from rlutils.checks.trials.ppo import Batch
from rlutils.ppo.stacks import Stack
from rlutils.rollouts import Segments


class Collector:
    """Each run's environments, which carry on from one batch to the next."""

    def __init__(self, world: str, seeds: Sequence[int], environments: int) -> None:
        self._segments = Segments(world, np.array(seeds), environments)
        self._latest = np.full((len(seeds), environments), np.nan)

    @property
    def returns(self) -> np.ndarray:
        """(runs,): the mean of each environment's latest whole episode; NaN before the first."""
        known = ~np.isnan(self._latest)
        with np.errstate(invalid="ignore"):
            return self._latest.sum(axis=1, where=known) / known.sum(axis=1)

    def collect(
        self, stack: Stack, steps: int, gamma: float, lam: float, reward_scale: float
    ) -> Batch:
        played = self._segments.play(stack.acting(), steps)
        ended = np.nonzero(~np.isnan(played.episode_returns))
        self._latest[ended[:2]] = played.episode_returns[ended]  # The last one assigned stays.

        def rows(array: np.ndarray) -> np.ndarray:
            merged = array.reshape(len(array), -1, *array.shape[3:])
            return merged.astype(np.float32) if merged.dtype.kind == "f" else merged

        def valued(observations: np.ndarray) -> np.ndarray:
            return stack.critic.forward(rows(observations)).reshape(played.rewards.shape)

        # λ-returns: the critic's targets, which exceed its values by the advantages.
        here, ahead = valued(played.observations), valued(played.next_observations)
        targets = reward_scale * played.rewards + gamma * ahead * ~played.terminated
        carried = gamma * lam * ~(played.terminated | played.truncated)
        for t in reversed(range(steps - 1)):
            targets[..., t] += carried[..., t] * (targets[..., t + 1] - here[..., t + 1])
        columns = played.observations, played.actions, played.log_probs, targets - here, targets
        return Batch(*map(rows, columns))
