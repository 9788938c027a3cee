"""The backend for any Gymnasium environment: a Python loop, in worker processes if it is long."""

import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete, flatten
from joblib.externals.loky import get_reusable_executor

from rlutils.errors import CourseError
from rlutils.rollouts.acting import act, note, work_size
from rlutils.rollouts.job import PER_STEP, Job, Tape, blank_tape, first_rows
from rlutils.rollouts.layers import forward_address
from rlutils.rollouts.policies import Actor
from rlutils.worlds.compiling import THREADS, kernel, short_loops
from rlutils.worlds.tabular import TabularEnv, TabularMDP

# Workers take about a second to start, so they start once this much work could have been shared.
SECONDS_TO_START_WORKERS = 3.0
# Less work than this is not worth sending to workers that are already running.
SECONDS_TO_SHARE = 0.02
IDLE_WORKER_SECONDS = 600
CHUNKS_PER_WORKER = 8

_episode_seconds: dict[str, float] = {}
_shareable_seconds = 0.0


def run(job: Job) -> Tape:
    if "states" in job.record:
        raise CourseError('Gymnasium does not reveal states: record "observations" instead.')
    if not isinstance(job.world, str):
        return _joined(_play(job.world, job)[0])
    spec, count = gymnasium.spec(job.world), len(job.keys)
    tapes: list[Tape] = []
    if job.world not in _episode_seconds:
        # One step loads the compiled policy, which must not count as the cost of an episode.
        _play(spec, _part(job, 0, 1)._replace(horizon=1))
        tapes, _episode_seconds[job.world] = _play(spec, _part(job, 0, 1))
    left = count - len(tapes)
    if left:
        if _worth_sharing(left, left * _episode_seconds[job.world]):
            edges = np.linspace(len(tapes), count, min(left, THREADS * CHUNKS_PER_WORKER) + 1)
            parts = [_part(job, *ends) for ends in pairwise(edges.round().astype(int))]
            workers = get_reusable_executor(THREADS, timeout=IDLE_WORKER_SECONDS)
            played = list(workers.map(_play, [spec] * len(parts), parts))
        else:
            played = [_play(spec, _part(job, len(tapes), count))]
        tapes += [tape for part_tapes, _ in played for tape in part_tapes]
        _episode_seconds[job.world] = sum(seconds for _, seconds in played) / left
    return _joined(tapes)


def _worth_sharing(episodes: int, seconds: float) -> bool:
    global _shareable_seconds
    if min(THREADS, episodes) == 1 or seconds < SECONDS_TO_SHARE:
        return False
    _shareable_seconds += seconds
    return _shareable_seconds > SECONDS_TO_START_WORKERS


def _part(job: Job, first: int, stop: int) -> Job:
    """Episodes first..stop-1 as a job of their own, with a policy for each."""
    owners = np.arange(first, stop) // job.episodes
    kind, relu, widths, *arrays = job.actor
    actor = Actor(kind, relu, widths, *(array[owners] for array in arrays))
    return job._replace(actor=actor, keys=job.keys[first:stop], episodes=1)


def _joined(tapes: list[Tape]) -> Tape:
    tape = Tape(*map(np.concatenate, zip(*tapes, strict=True)))
    return tape._replace(starts=first_rows(tape.lengths))


def _play(world: EnvSpec | TabularMDP, job: Job) -> tuple[list[Tape], float]:
    """A tape for each episode, and the seconds that they took."""
    if isinstance(world, TabularMDP):
        env: gymnasium.Env = TabularEnv(world)
    else:
        env = gymnasium.make(world, max_episode_steps=job.horizon, disable_env_checker=True)
    with env:
        started = time.thread_time()
        tapes = [_episode(env, _part(job, n, n + 1)) for n in range(len(job.keys))]
    return tapes, time.thread_time() - started


@kernel
def _decide(
    actor: tuple,
    tape: tuple,
    forward: int,
    key: int,
    t: int,
    observation: np.ndarray,
    work: np.ndarray,
    action: np.ndarray,
) -> None:
    """Named tuples are slow to pass from Python, so they arrive as plain ones."""
    short_loops()
    record = Tape(*tape)
    with_log_prob = len(record.log_probs) > 0
    log_prob = act(Actor(*actor), forward, 0, observation, key, t, work, action, with_log_prob)
    note(record, 0, t, observation, observation, work, action, log_prob)


def _from_space(space: gymnasium.Space) -> Callable[[Any], Any]:
    """What turns an observation into a vector. `flatten` would copy one that is so already."""
    is_vector = isinstance(space, Box) and len(space.shape) == 1
    return np.asarray if is_vector else partial(flatten, space)


def _into_space(space: Any) -> Callable[[np.ndarray], Any]:
    """What turns a policy's action into one of this Discrete or Box space."""
    if isinstance(space, Discrete):
        first = int(space.start)
        return lambda action: first + int(action[0])
    return lambda action: (
        action.reshape(space.shape).clip(space.low, space.high).astype(space.dtype)
    )


def _episode(env: gymnasium.Env, job: Job) -> Tape:
    tape = blank_tape(job, state_size=0, lengths=np.array([job.horizon]))
    actor, arrays, key = tuple(job.actor), tuple(tape), int(job.keys[0])
    observation, action = np.empty(job.spaces.observations), np.empty(job.spaces.action_width)
    work, forward = np.empty(work_size(job)), forward_address(job.actor)
    flat, for_env = _from_space(env.observation_space), _into_space(env.action_space)
    rewards = []
    seen, _ = env.reset(seed=key)
    for t in range(job.horizon):
        observation[:] = flat(seen)
        _decide(actor, arrays, forward, key, t, observation, work, action)
        seen, reward, terminated, truncated, _ = env.step(for_env(action))
        rewards.append(float(reward))
        if terminated or truncated:
            break
    steps = len(rewards)
    tape.returns[0], tape.lengths[0], tape.terminated[0] = sum(rewards), steps, terminated
    if len(tape.final_observations):
        tape.final_observations[0] = flat(seen)
    if len(tape.rewards):
        tape.rewards[:steps, 0] = rewards
    return tape._replace(**{name: getattr(tape, name)[:steps].copy() for name in PER_STEP})
