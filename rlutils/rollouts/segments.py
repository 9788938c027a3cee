"""Fixed numbers of steps from several environments, which carry on where they last stopped."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlutils.errors import CourseError, whole_number
from rlutils.rollouts.dispatch import (
    KERNELS,
    backend_of,
    checked_horizon,
    checked_records,
    episode_keys,
)
from rlutils.rollouts.job import Job
from rlutils.rollouts.policies import Gaussian, Softmax, pack
from rlutils.rollouts.spaces import World, spaces_of

RECORD = frozenset({"observations", "actions", "log_probs", "rewards"})


class Segment(NamedTuple):
    """T steps of E environments for each of B policies. For a single policy there is no B axis.

    An environment's last step is always terminated or truncated, so the E and T axes can be
    flattened into one run of steps.
    """

    observations: np.ndarray  # (B, E, T, d)
    actions: np.ndarray  # (B, E, T) integers, or (B, E, T, A) before the world clips
    log_probs: np.ndarray  # (B, E, T)
    rewards: np.ndarray  # (B, E, T)
    next_observations: np.ndarray  # (B, E, T, d): where each step led, before any reset
    terminated: np.ndarray  # (B, E, T)
    truncated: np.ndarray  # (B, E, T): cut short, by the horizon or by the end of the segment
    episode_returns: np.ndarray  # (B, E, T): the whole episode's where one ended, else NaN

    def flattened(self) -> "Segment":
        """The E environments' steps end to end: each array's (E, T) axes become one."""
        batch = self.rewards.shape[:-2]
        return Segment(*(a.reshape(*batch, -1, *a.shape[len(batch) + 2 :]) for a in self))


class Segments:
    """`environments` copies of a world for each policy. One episode follows another.

    seed: an integer for a single policy, or B integers for a batch of B. A policy's steps depend on
        its own seed alone.

    >>> segments = Segments("CartPole-v1", seed=0, environments=8)
    >>> segments.play(Softmax(np.zeros((2, 4))), steps=32).rewards.shape
    (8, 32)
    """

    def __init__(
        self, world: World, seed: ArrayLike, environments: int = 1, horizon: int | None = None
    ) -> None:
        from rlutils.rollouts import kernels, segment_loop  # Here, because they import Numba.

        self._world, self._spaces = world, spaces_of(world)
        if backend_of(world) != KERNELS:
            raise CourseError(
                f"Segments need a tabular or a classic compiled world, and {world} is neither. "
                "Play whole episodes with `rollout`."
            )
        self._environments = whole_number("environments", environments, least=1)
        self._horizon = checked_horizon(world, horizon)
        self._batch = np.shape(seed)[:1]
        self._keys = episode_keys(seed, int(np.prod(self._batch)), self._environments)
        self._compiled = kernels.compiled(world)
        self._ongoing = segment_loop.unstarted(len(self._keys), self._compiled.module.STATE_SIZE)

    def play(self, policy: Softmax | Gaussian, steps: int) -> Segment:
        """The next `steps` steps of every environment."""
        return self._play(policy, steps, RECORD)[0]

    def play_with_scores(
        self, policy: Softmax | Gaussian, steps: int
    ) -> tuple[Segment, np.ndarray]:
        """`play`, and a linear policy's ∇θ log π for each step, of shape (B, E, T, A, d)."""
        segment, scores = self._play(policy, steps, RECORD | {"scores"})
        return segment, scores.reshape(*segment.rewards.shape, *self._spaces.parameter_shape(0))

    def _play(
        self, policy: Softmax | Gaussian, steps: int, record: frozenset[str]
    ) -> tuple[Segment, np.ndarray]:
        from rlutils.rollouts import segment_loop  # Here, because it imports Numba.

        actor, batch = pack(policy, self._spaces)
        record = checked_records(record, policy)
        if batch != self._batch:
            raise CourseError(
                f"The seeds have shape {self._batch}, and the batch of policies {batch}. Give one "
                "integer for a single policy, or one for each policy of a batch."
            )
        steps = whole_number("steps", steps, least=1)
        job = Job(
            self._world, self._spaces, actor, self._keys, self._environments, self._horizon, record
        )
        tape, after = segment_loop.run(job, self._compiled, self._ongoing, steps)
        cut = ~np.isnan(after.episode_returns)
        cut[steps - 1 :: steps] = True
        flat = Segment(
            observations=tape.observations,
            actions=tape.actions[:, 0].astype(int) if self._spaces.discrete else tape.actions,
            log_probs=tape.log_probs[:, 0],
            rewards=tape.rewards[:, 0],
            next_observations=after.observations,
            terminated=after.terminated,
            truncated=cut & ~after.terminated,
            episode_returns=after.episode_returns,
        )
        shape = (*batch, self._environments, steps)
        return Segment(*(rows.reshape(shape + rows.shape[1:]) for rows in flat)), tape.scores
