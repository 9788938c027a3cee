"""One step of a packed policy, and its record on the tape, for every backend's inner loop."""

import math

import numpy as np

from rlutils.rollouts.job import Job, Tape
from rlutils.rollouts.layers import call_forward
from rlutils.rollouts.policies import GAUSSIAN, GREEDY, SOFTMAX, Actor
from rlutils.worlds.compiling import inlined, short_loops
from rlutils.worlds.streams import normal, uniform

LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
SECONDS_PER_WEIGHT = 2e-10


def work_size(job: Job) -> int:
    """The length of the `work` array, which holds a step's inputs, outputs and hidden units."""
    return sum(job.actor.widths.tolist())


def seconds_to_act(actor: Actor) -> float:
    """A rough figure, which decides only how many threads are woken."""
    return actor.weights.shape[1] * SECONDS_PER_WEIGHT


@inlined
def _normalise(
    observation: np.ndarray, shift: np.ndarray, scale: np.ndarray, inputs: np.ndarray
) -> None:
    """Apart from `act`, so that it is vectorised: Catch has fifty observations."""
    for i in range(len(observation)):
        inputs[i] = (observation[i] - shift[i]) * scale[i]


@inlined
def act(
    actor: Actor,
    forward: int,
    b: int,
    observation: np.ndarray,
    key: int,
    t: int,
    work: np.ndarray,
    action: np.ndarray,
    with_log_prob: bool,
) -> float:
    """Write policy b's action at step t of the episode `key`. A discrete one is `action[0]`.

    `forward` is the actor's `forward_address`. For a random policy, this leaves ∂ log π / ∂ output
    in `work`, where `note` finds it, and returns log π if that is asked for.
    """
    short_loops()
    d, outputs, log_prob = len(observation), actor.std.shape[1], 0.0
    weights = actor.weights[b]
    _normalise(observation, actor.shift[b], actor.scale[b], work)
    if forward:
        widths, layers = actor.widths.ctypes.data, len(actor.widths) - 1
        call_forward(forward, weights.ctypes.data, widths, layers, actor.relu, work.ctypes.data)
    else:
        for a in range(outputs):
            row, total = weights[a * d :], 0.0
            for i in range(d):
                total += row[i] * work[i]
            work[d + a] = total

    output = work[d:]
    if actor.kind in (SOFTMAX, GREEDY):
        chosen, best = 0, output[0]
        for a in range(1, outputs):
            if output[a] > best:
                chosen, best = a, output[a]
        if actor.kind == SOFTMAX:
            total = 0.0
            for a in range(outputs):
                output[a] = 1.0 if a == chosen else math.exp(output[a] - best)
                total += output[a]
            draw, chosen = uniform(~key, t) * total, 0
            for a in range(outputs - 1):
                draw -= output[a]
                chosen += draw >= 0
            if with_log_prob:
                log_prob = math.log(output[chosen] / total)
            for a in range(outputs):
                output[a] = (a == chosen) - output[a] / total
        action[0] = chosen
    else:
        for a in range(outputs):
            action[a] = output[a]
            if actor.kind == GAUSSIAN:
                noise = normal(~key, t * outputs + a)
                action[a] += actor.std[b, a] * noise
                output[a] = noise / actor.std[b, a]
                if with_log_prob:
                    log_prob -= 0.5 * noise * noise + math.log(actor.std[b, a]) + LOG_ROOT_TWO_PI
    return log_prob


@inlined
def _keep(rows: np.ndarray, row: int, values: np.ndarray) -> None:
    short_loops()
    if len(rows):
        kept = rows[row]
        for i in range(len(kept)):
            kept[i] = values[i]


@inlined
def note(
    tape: Tape,
    n: int,
    row: int,
    state: np.ndarray,
    observation: np.ndarray,
    work: np.ndarray,
    action: np.ndarray,
    log_prob: float,
) -> None:
    """Record what the tape has room for of episode n's step, bar its reward. Call after `act`."""
    short_loops()
    d = len(observation)
    if len(tape.sums):
        for i in range(d):
            tape.sums[n, 0, i] += observation[i]
            tape.sums[n, 1, i] += observation[i] * observation[i]
    _keep(tape.states, row, state)
    _keep(tape.observations, row, observation)
    _keep(tape.actions, row, action)
    if len(tape.log_probs):
        tape.log_probs[row, 0] = log_prob
    if len(tape.scores):
        scores, by_output = tape.scores[row], work[d:]
        while len(scores):  # One output's d scores at a time: counting outputs takes a division.
            for i in range(d):
                scores[i] = by_output[0] * work[i]
            scores, by_output = scores[d:], by_output[1:]
