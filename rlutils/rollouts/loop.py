"""The episode loop of every compiled world.

A world is a module of three `inlined` functions, which share a tuple of `tables` and a float array
`state`:

    reset(tables, state, key)
    observe(tables, state, observation)
    step(tables, state, action, key, t) -> (reward, terminated)
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlutils.rollouts.acting import act, note, work_size
from rlutils.rollouts.job import PER_STEP, Job, Tape, blank_tape, bytes_per_step, first_rows
from rlutils.rollouts.layers import forward_address
from rlutils.rollouts.policies import Actor
from rlutils.rollouts.threads import spread
from rlutils.worlds.compiling import kernel, short_loops

# Unused floats around a thread's scratch space, so that no two threads share a cache line.
PADDING = 16
# The most memory that is set aside for steps which may never be played.
MAX_RESERVED_BYTES = 2**26


class Chunk(NamedTuple):
    """Episodes first..stop-1 of a job, and scratch space for the thread that plays them."""

    first: int
    stop: int
    keys: np.ndarray
    episodes: int
    horizon: int
    forward: int
    state: np.ndarray
    observation: np.ndarray
    action: np.ndarray
    work: np.ndarray


def new_chunk(job: Job, state_size: int, first: int, stop: int) -> Chunk:
    observation_at = PADDING + state_size
    action_at = observation_at + job.spaces.observations
    work_at = action_at + job.spaces.action_width
    scratch = np.empty(work_at + work_size(job) + PADDING)
    return Chunk(
        first,
        stop,
        job.keys,
        job.episodes,
        job.horizon,
        forward_address(job.actor),
        scratch[PADDING:observation_at],
        scratch[observation_at:action_at],
        scratch[action_at:work_at],
        scratch[work_at:-PADDING],
    )


@cache
def episode_kernel(world: Any) -> Callable[..., None]:
    """The loop, compiled for a world's module. A closure over functions could not be cached."""

    def play_episodes(tables: tuple, actor: Actor, chunk: Chunk, tape: Tape) -> None:
        short_loops()
        state, observation, action, work = chunk.state, chunk.observation, chunk.action, chunk.work
        forward, with_log_prob = chunk.forward, len(tape.log_probs) > 0
        row = tape.starts[chunk.first]
        for n in range(chunk.first, chunk.stop):
            tape.starts[n] = row
            key, b = chunk.keys[n], n // chunk.episodes
            world.reset(tables, state, key)
            total = 0.0
            for t in range(chunk.horizon):
                world.observe(tables, state, observation)
                log_prob = act(actor, forward, b, observation, key, t, work, action, with_log_prob)
                note(tape, n, row + t, state, observation, work, action, log_prob)
                reward, terminated = world.step(tables, state, action, key, t)
                if len(tape.rewards):
                    tape.rewards[row + t, 0] = reward
                total += reward
                if terminated:
                    break
            tape.returns[n], tape.lengths[n], tape.terminated[n] = total, t + 1, terminated
            if len(tape.final_observations):
                world.observe(tables, state, tape.final_observations[n])
            row += t + 1

    return kernel(play_episodes, world)


def run_kernel(
    job: Job, world_kernel: Callable[..., None], tables: tuple, state_size: int, seconds: float
) -> Tape:
    """Play a job with `world_kernel(tables, actor, chunk, tape)`, at about `seconds` an episode."""

    def fill(tape: Tape) -> Tape:
        def work(first: int, stop: int) -> None:
            world_kernel(tables, job.actor, new_chunk(job, state_size, first, stop), tape)

        spread(work, len(job.keys), len(job.keys) * seconds)
        return tape

    if job.record.isdisjoint(PER_STEP):
        return fill(blank_tape(job, state_size))
    if len(job.keys) * job.horizon * bytes_per_step(job, state_size) <= MAX_RESERVED_BYTES:
        return _compacted(fill(blank_tape(job, state_size, np.full(len(job.keys), job.horizon))))
    # Play twice: first to learn the lengths, then into arrays of just that size.
    lengths = fill(blank_tape(job, state_size)).lengths
    return fill(blank_tape(job, state_size, lengths))


def _compacted(tape: Tape) -> Tape:
    """Drop the unused rows that follow each chunk's episodes."""
    starts = first_rows(tape.lengths)
    used = (tape.starts - starts).repeat(tape.lengths)
    used += np.arange(len(used))
    records = {name: getattr(tape, name) for name in PER_STEP}
    kept = {name: rows.take(used, axis=0) for name, rows in records.items() if len(rows)}
    return tape._replace(starts=starts, **kept)
