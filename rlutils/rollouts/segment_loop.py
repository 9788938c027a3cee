"""The compiled loop behind `Segments`. Environment n plays the episode whose key is `keys[n]`."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rlutils.rollouts.acting import act, note, seconds_to_act
from rlutils.rollouts.job import Job, Tape, blank_tape
from rlutils.rollouts.kernels import SECONDS_PER_STEP, Compiled
from rlutils.rollouts.loop import Chunk, new_chunk
from rlutils.rollouts.policies import Actor
from rlutils.rollouts.threads import spread
from rlutils.worlds.compiling import kernel, short_loops
from rlutils.worlds.streams import following_key


class OpenEpisodes(NamedTuple):
    """How far each of N environments has come in its episode."""

    states: np.ndarray  # (N, state size)
    times: np.ndarray  # (N,): 0 where the episode has yet to start
    totals: np.ndarray  # (N,): of the rewards so far


class StepResults(NamedTuple):
    """What each step led to."""

    observations: np.ndarray  # (steps, d)
    terminated: np.ndarray  # (steps,)
    episode_returns: np.ndarray  # (steps,): NaN unless the episode ended


def unstarted(count: int, state_size: int) -> OpenEpisodes:
    return OpenEpisodes(
        np.zeros((count, state_size)), np.zeros(count, dtype=np.int64), np.zeros(count)
    )


@cache
def _segment_kernel(world: Any) -> Callable[..., None]:
    def play_segments(
        tables: tuple,
        actor: Actor,
        chunk: Chunk,
        tape: Tape,
        ongoing: OpenEpisodes,
        after: StepResults,
    ) -> None:
        short_loops()
        observation, action, work = chunk.observation, chunk.action, chunk.work
        forward, with_log_prob = chunk.forward, True
        for n in range(chunk.first, chunk.stop):
            state, t, total = ongoing.states[n], ongoing.times[n], ongoing.totals[n]
            key, b = chunk.keys[n], n // chunk.episodes
            for row in range(tape.starts[n], tape.starts[n] + tape.lengths[n]):
                if t == 0:
                    world.reset(tables, state, key)
                world.observe(tables, state, observation)
                log_prob = act(actor, forward, b, observation, key, t, work, action, with_log_prob)
                note(tape, n, row, state, observation, work, action, log_prob)
                reward, terminated = world.step(tables, state, action, key, t)
                world.observe(tables, state, after.observations[row])
                tape.rewards[row, 0], after.terminated[row] = reward, terminated
                t, total = t + 1, total + reward
                if terminated or t == chunk.horizon:
                    after.episode_returns[row] = total
                    key, t, total = following_key(key), 0, 0.0
            chunk.keys[n], ongoing.times[n], ongoing.totals[n] = key, t, total

    return kernel(play_segments, world)


def run(
    job: Job, compiled: Compiled, ongoing: OpenEpisodes, steps: int
) -> tuple[Tape, StepResults]:
    """Advance `ongoing` and `job.keys` by `steps` steps, in place."""
    count, rows = len(job.keys), len(job.keys) * steps
    tape = blank_tape(job, state_size=0, lengths=np.full(count, steps))
    tape.lengths[:] = steps
    after = StepResults(
        np.empty_like(tape.observations), np.empty(rows, bool), np.full(rows, np.nan)
    )
    play = _segment_kernel(compiled.module)

    def work(first: int, stop: int) -> None:
        chunk = new_chunk(job, state_size=0, first=first, stop=stop)  # `ongoing` has the states.
        play(compiled.tables, job.actor, chunk, tape, ongoing, after)

    spread(work, count, rows * (SECONDS_PER_STEP + seconds_to_act(job.actor)))
    return tape, after
