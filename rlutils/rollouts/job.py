"""What a backend receives and what it hands back: `run(job: Job) -> Tape`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rlutils.errors import CourseError
from rlutils.rollouts.policies import Actor
from rlutils.rollouts.spaces import Spaces, World

PER_STEP = ("states", "observations", "actions", "rewards", "log_probs", "scores")
MAX_RECORDING_BYTES = 2**31


class Job(NamedTuple):
    """N = B × episodes episodes to play. Episode n belongs to policy `n // episodes`."""

    world: World
    spaces: Spaces
    actor: Actor
    keys: np.ndarray  # (N,) non-negative int64: all of an episode's randomness comes from its key
    episodes: int
    horizon: int
    record: frozenset[str]


class Tape(NamedTuple):
    """The arrays that a backend fills. Those that are not recorded have no rows."""

    returns: np.ndarray  # (N,)
    lengths: np.ndarray  # (N,)
    terminated: np.ndarray  # (N,)
    sums: np.ndarray  # (N, 2, d): of the observations acted on, and of their squares
    final_observations: np.ndarray  # (N, d)
    starts: np.ndarray  # (N,): each episode's first row in the arrays below
    states: np.ndarray  # (steps, state size)
    observations: np.ndarray  # (steps, d)
    actions: np.ndarray  # (steps, action width)
    rewards: np.ndarray  # (steps, 1)
    log_probs: np.ndarray  # (steps, 1)
    scores: np.ndarray  # (steps, A·d)


def first_rows(lengths: np.ndarray) -> np.ndarray:
    """Where each episode starts, when episodes of these lengths lie end to end."""
    return lengths.cumsum() - lengths


@cache
def _widths(spaces: Spaces, state_size: int) -> dict[str, int]:
    """How many numbers each of PER_STEP holds for one step."""
    return {
        "states": state_size,
        "observations": spaces.observations,
        "actions": spaces.action_width,
        "rewards": 1,
        "log_probs": 1,
        "scores": spaces.actions * spaces.observations,
    }


def bytes_per_step(job: Job, state_size: int) -> int:
    widths = _widths(job.spaces, state_size)
    return 8 * sum(width for name, width in widths.items() if name in job.record)


def blank_tape(job: Job, state_size: int, lengths: np.ndarray | None = None) -> Tape:
    """A tape with room for episodes of these lengths, or for no steps if they are not given."""
    count, d = len(job.keys), job.spaces.observations
    steps = 0 if lengths is None else int(lengths.sum())
    if steps and steps * bytes_per_step(job, state_size) > MAX_RECORDING_BYTES:
        raise CourseError(
            f"Recording these {steps:,} steps would take over {MAX_RECORDING_BYTES >> 30} GB. "
            "Play fewer episodes in one call, or record less."
        )
    return Tape(
        returns=np.empty(count),
        lengths=np.empty(count, dtype=np.int64),
        terminated=np.empty(count, dtype=bool),
        sums=np.zeros((count if "moments" in job.record else 0, 2, d)),
        final_observations=np.empty((count if "final_observations" in job.record else 0, d)),
        starts=np.zeros(count, dtype=np.int64) if lengths is None else first_rows(lengths),
        **{
            name: np.empty((steps if name in job.record else 0, width))
            for name, width in _widths(job.spaces, state_size).items()
        },
    )
