"""Greedy linear policies on CartPole, many episodes abreast, in the processor's vector lanes.

A CartPole step is one chain of dependent arithmetic, so a single episode leaves most of a core
idle. The arithmetic here is that of the general loop, in the same order: results are identical.
"""

import numpy as np

from rlutils.rollouts.job import Job, Tape, blank_tape
from rlutils.rollouts.policies import GREEDY
from rlutils.rollouts.threads import spread
from rlutils.worlds import cartpole
from rlutils.worlds.compiling import inlined, kernel

LANES = 16
SECONDS_PER_STEP = 2e-9
# One flat array holds a row of LANES numbers for each quantity. Constant offsets let the compiler
# see that rows do not overlap. STATE to RIGHT have a row for each of the four coordinates.
STATE, SUMS, SQUARES, SHIFT, SCALE, LEFT, RIGHT, STEPS = range(0, 32 * LANES, 4 * LANES)
EPISODE = STEPS + LANES
ENDED = EPISODE + LANES
SIZE = ENDED + LANES
IDLE = -1


def suits(job: Job) -> bool:
    greedy_linear = job.actor.kind == GREEDY and len(job.actor.widths) == 2
    return job.world == "CartPole-v1" and greedy_linear and job.record <= {"moments"}


def run(job: Job) -> Tape:
    tape, count = blank_tape(job, state_size=4), len(job.keys)
    # Only the arrays that are used: each one lengthens both compiling and every call.
    policies = job.actor.weights, job.actor.shift, job.actor.scale
    results = tape.lengths, tape.terminated, tape.sums

    def work(first: int, stop: int) -> None:
        keys, lanes = job.keys[:stop], np.zeros(SIZE)
        _play(policies, keys, first, job.episodes, job.horizon, lanes, results)

    spread(work, count, count * job.horizon * SECONDS_PER_STEP)
    tape.returns[:] = tape.lengths
    return tape


@inlined
def _begin(lane: np.ndarray, policies: tuple, b: int, n: int, key: int) -> None:
    weights, shift, scale = policies
    for i in range(4):
        row = i * LANES
        lane[STATE + row] = cartpole.first_coordinate(key, i)
        lane[SUMS + row] = lane[SQUARES + row] = 0
        lane[SHIFT + row], lane[SCALE + row] = shift[b, i], scale[b, i]
        lane[LEFT + row], lane[RIGHT + row] = weights[b, i], weights[b, 4 + i]
    lane[STEPS], lane[EPISODE] = 0, n


@inlined
def _finish(lane: np.ndarray, results: tuple) -> None:
    lengths, terminated, sums = results
    n = np.int64(lane[EPISODE])
    lengths[n] = lane[STEPS]
    terminated[n] = cartpole.failed(lane[STATE], lane[STATE + 2 * LANES])
    if len(sums):
        for i in range(4):
            sums[n, 0, i] = lane[SUMS + i * LANES]
            sums[n, 1, i] = lane[SQUARES + i * LANES]
    lane[EPISODE] = IDLE


@inlined
def _step_all(lanes: np.ndarray, width: int, horizon: int) -> int:
    """Advance every lane, and count the episodes that have ended."""
    endings = 0
    for j in range(width):
        left = right = 0.0
        for i in range(4):
            at = i * LANES + j
            seen = np.float64(np.float32(lanes[STATE + at]))
            lanes[SUMS + at] += seen
            lanes[SQUARES + at] += seen * seen
            feature = (seen - lanes[SHIFT + at]) * lanes[SCALE + at]
            left += lanes[LEFT + at] * feature
            right += lanes[RIGHT + at] * feature
        x, velocity, angle, spin = j, j + LANES, j + 2 * LANES, j + 3 * LANES
        lanes[x], lanes[velocity], lanes[angle], lanes[spin] = cartpole.advance(
            lanes[x], lanes[velocity], lanes[angle], lanes[spin], right > left
        )
        lanes[STEPS + j] += 1
        over = cartpole.failed(lanes[x], lanes[angle]) | (lanes[STEPS + j] >= horizon)
        ended = over & (lanes[EPISODE + j] != IDLE)
        lanes[ENDED + j] = 1.0 if ended else 0.0
        endings += ended
    return endings


@kernel
def _play(
    policies: tuple,
    keys: np.ndarray,
    n: int,
    episodes: int,
    horizon: int,
    lanes: np.ndarray,
    results: tuple,
) -> None:
    """Play episodes n onwards. A lane takes the next one as soon as its own ends."""
    width = busy = min(LANES, len(keys) - n)
    for j in range(width):
        _begin(lanes[j:], policies, n // episodes, n, keys[n])
        n += 1
    while busy:
        if not _step_all(lanes, width, horizon):
            continue
        for j in range(width):
            if lanes[ENDED + j]:
                _finish(lanes[j:], results)
                if n < len(keys):
                    _begin(lanes[j:], policies, n // episodes, n, keys[n])
                    n += 1
                else:
                    busy -= 1
