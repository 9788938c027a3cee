"""Check a request, and hand it to the backend that plays its world."""

from collections.abc import Iterable
from importlib import import_module

import numpy as np
from numpy.typing import ArrayLike

from rlutils.errors import CourseError, whole_number
from rlutils.rollouts.job import PER_STEP, Job
from rlutils.rollouts.policies import Gaussian, Policy, Softmax, pack
from rlutils.rollouts.results import Rollouts
from rlutils.rollouts.spaces import World, hidden_widths, spaces_of
from rlutils.worlds.compiled import COMPILED_WORLDS
from rlutils.worlds.tables import TABULAR_WORLDS

KERNELS = "rlutils.rollouts.kernels"
MUJOCO = "rlutils.rollouts.mujoco_tasks"
GYMNASIUM = "rlutils.rollouts.through_gymnasium"

# A backend is a module with `run(job: Job) -> Tape`, imported when it is first needed.
BACKENDS = {
    **dict.fromkeys(TABULAR_WORLDS, KERNELS),
    **dict.fromkeys(COMPILED_WORLDS, KERNELS),
    "Swimmer-v5": MUJOCO,
    "Hopper-v5": MUJOCO,
    "HalfCheetah-v5": MUJOCO,
}
RECORDS = frozenset({*PER_STEP, "moments", "final_observations"})
MAX_EPISODES = 20_000_000


def rollout(
    world: World,
    policy: Policy,
    seed: ArrayLike,
    episodes: int = 1,
    horizon: int | None = None,
    record: str | Iterable[str] = (),
) -> Rollouts:
    """Play `episodes` episodes of each policy in a batch, on all cores.

    world: a Gymnasium id, or a `TabularMDP`.
    policy: `Softmax`, `Greedy`, `Gaussian` or `Deterministic`, holding one `theta` or B of them.
    seed: an integer, from which each policy gets its own random numbers; or B integers, one for
        each policy. Then a policy's episodes depend on its own seed alone, whatever shares its
        batch, and policies with equal seeds meet the same random numbers.
    horizon: the step after which episodes are truncated; by default the world's own.
    record: any of "states", "observations", "actions", "rewards", "log_probs", "scores",
        "final_observations" and "moments".

    >>> played = rollout("CartPole-v1", Softmax(np.zeros((2, 4))), 0, 10, record="rewards")
    >>> played.returns.shape, len(played.split(played.rewards))
    ((10,), 10)
    """
    return _play(backend_of(world), world, policy, seed, episodes, horizon, record)


def evaluate(
    world: World,
    policy: Policy,
    seed: ArrayLike,
    episodes: int = 1,
    horizon: int | None = None,
    record: str | Iterable[str] = (),
) -> Rollouts:
    """`rollout`, but always on Gymnasium's own environment: for final scores.

    Gymnasium draws its own starting states, so the episodes differ from those of `rollout`.
    """
    return _play(GYMNASIUM, world, policy, seed, episodes, horizon, record)


def backend_of(world: World) -> str:
    return BACKENDS.get(world, GYMNASIUM) if isinstance(world, str) else KERNELS


def checked_horizon(world: World, horizon: int | None) -> int:
    horizon = spaces_of(world).horizon if horizon is None else horizon
    if horizon is None:
        raise CourseError(f"{world} has no time limit of its own, so give a `horizon`.")
    return whole_number("horizon", horizon, least=1)


def _play(
    backend: str,
    world: World,
    policy: Policy,
    seed: ArrayLike,
    episodes: int,
    horizon: int | None,
    record: str | Iterable[str],
) -> Rollouts:
    spaces = spaces_of(world)
    actor, batch = pack(policy, spaces)
    episodes = whole_number("episodes", episodes, least=1)
    horizon = checked_horizon(world, horizon)
    keys = episode_keys(seed, len(actor.weights), episodes)
    job = Job(world, spaces, actor, keys, episodes, horizon, checked_records(record, policy))
    return Rollouts(job, import_module(backend).run(job), batch)


def checked_records(record: str | Iterable[str], policy: Policy) -> frozenset[str]:
    names = frozenset([record] if isinstance(record, str) else record)
    if not names <= RECORDS:
        raise CourseError(f"Cannot record {set(names - RECORDS)}: choose from {sorted(RECORDS)}.")
    random = isinstance(policy, Softmax | Gaussian)
    if "scores" in names and (hidden_widths(policy.hidden) or not random):
        raise CourseError("Scores are recorded only for linear Softmax and Gaussian policies.")
    if "log_probs" in names and not random:
        raise CourseError("Log-probabilities are recorded only for Softmax and Gaussian policies.")
    return names


def episode_keys(seed: ArrayLike, policies: int, episodes: int) -> np.ndarray:
    from rlutils.worlds.streams import fill_keys  # Here, because it imports Numba.

    seeds = np.asarray(seed)
    if seeds.dtype.kind not in "iu" or seeds.shape not in ((), (policies,)):
        raise CourseError(
            f"`seed` must be an integer of at most 64 bits, or one for each of the {policies} "
            f"policies, not {seed!r}."
        )
    if policies * episodes > MAX_EPISODES:
        raise CourseError(
            f"One call plays at most {MAX_EPISODES:,} episodes, not {policies * episodes:,}."
        )
    keys = np.empty((policies, episodes), dtype=np.int64)
    fill_keys(seeds.astype(np.int64).reshape(-1), keys)
    return keys.reshape(-1)
