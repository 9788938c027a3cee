"""What a rollout returns."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rlutils.errors import CourseError
from rlutils.rollouts.job import Job, Tape, first_rows
from rlutils.worlds.tables import TABULAR_WORLDS


class Moments(NamedTuple):
    """Of the raw observations on which each policy acted, over all its episodes."""

    steps: np.ndarray  # (B,)
    mean: np.ndarray  # (B, d)
    var: np.ndarray  # (B, d), the population variance


class Rollouts:
    """E episodes of each of B policies. For a single policy there is no B axis.

    returns: (B, E), undiscounted.
    lengths: (B, E).
    terminated: (B, E), False where the horizon cut the episode short.

    Per-step records have one row for each step, episode after episode, with all of the first
    policy's episodes first. `split` cuts them into episodes.
    """

    def __init__(self, job: Job, tape: Tape, batch: tuple[int, ...]) -> None:
        self._job, self._tape, self._batch = job, tape, batch
        shape = (*batch, job.episodes)
        self.returns = tape.returns.reshape(shape)
        self.lengths = tape.lengths.reshape(shape)
        self.terminated = tape.terminated.reshape(shape)

    def __repr__(self) -> str:
        return (
            f"<Rollouts of shape {self.returns.shape}: mean return {self.returns.mean():.4g}, "
            f"mean length {self.lengths.mean():.4g}>"
        )

    @property
    def states(self) -> np.ndarray:
        """The true state before each step: (steps,) integers if tabular, else (steps, size)."""
        states, world = self._recorded("states"), self._job.world
        tabular = not isinstance(world, str) or world in TABULAR_WORLDS
        return states[:, 0].astype(int) if tabular else states

    @property
    def observations(self) -> np.ndarray:
        """(steps, d): what the policy acted on, before any normalisation."""
        return self._recorded("observations")

    @property
    def actions(self) -> np.ndarray:
        """(steps,) integers, or (steps, A) as the policy chose them, before the world clips."""
        actions = self._recorded("actions")
        return actions[:, 0].astype(int) if self._job.spaces.discrete else actions

    @property
    def rewards(self) -> np.ndarray:
        """(steps,)"""
        return self._recorded("rewards")[:, 0]

    @property
    def log_probs(self) -> np.ndarray:
        """(steps,): log π(action | observation), of the action as drawn, before the world clips."""
        return self._recorded("log_probs")[:, 0]

    @property
    def final_observations(self) -> np.ndarray:
        """(B, E, d): where each episode's last step led. Zeros if a tabular world terminated."""
        return self._recorded("final_observations").reshape(*self.returns.shape, -1)

    @property
    def next_observations(self) -> np.ndarray:
        """(steps, d): where each step led. Needs "observations" and "final_observations"."""
        following = np.roll(self.observations, -1, axis=0)
        following[self._last_rows] = self._recorded("final_observations")
        return following

    @property
    def step_terminated(self) -> np.ndarray:
        """(steps,): True on the last step of an episode that reached its end."""
        return self._on_last_rows(self._tape.terminated)

    @property
    def step_truncated(self) -> np.ndarray:
        """(steps,): True on the last step of any other episode."""
        return self._on_last_rows(~self._tape.terminated)

    @property
    def scores(self) -> np.ndarray:
        """(steps, A, d): ∇θ log π(action | observation)."""
        return self._recorded("scores").reshape(-1, *self._job.spaces.parameter_shape(0))

    @property
    def moments(self) -> Moments:
        """Each policy's `(steps, mean, var)`, gathered without keeping the observations."""
        self._require("moments")
        steps = self.lengths.sum(axis=-1)
        sums = self._tape.sums.reshape(*self.returns.shape, 2, -1).sum(axis=-3)
        mean, mean_square = sums[..., 0, :] / steps[..., None], sums[..., 1, :] / steps[..., None]
        return Moments(steps, mean, np.maximum(mean_square - mean**2, 0))

    @property
    def starts(self) -> np.ndarray:
        """(B·E,): each episode's first row. `np.add.reduceat(rows, starts)` sums by episode."""
        return first_rows(self._tape.lengths)

    @property
    def times(self) -> np.ndarray:
        """(steps,): each row's step t within its episode."""
        return np.arange(self.lengths.sum()) - self.starts.repeat(self._tape.lengths)

    def split(self, rows: np.ndarray) -> list[np.ndarray]:
        """Cut any per-step array into B·E views. Policy b's episode e is number b·E + e."""
        edges = [0, *self._tape.lengths.cumsum().tolist()]
        if len(rows) != edges[-1]:
            raise CourseError(f"These episodes have {edges[-1]} steps, not {len(rows)}.")
        return [rows[start:stop] for start, stop in pairwise(edges)]

    @property
    def _last_rows(self) -> np.ndarray:
        return self._tape.lengths.cumsum() - 1

    def _on_last_rows(self, by_episode: np.ndarray) -> np.ndarray:
        flags = np.zeros(self.lengths.sum(), dtype=bool)
        flags[self._last_rows] = by_episode
        return flags

    def _recorded(self, name: str) -> np.ndarray:
        self._require(name)
        return getattr(self._tape, name)

    def _require(self, name: str) -> None:
        if name not in self._job.record:
            raise CourseError(f'The {name} were not recorded: pass `record=["{name}"]`.')
