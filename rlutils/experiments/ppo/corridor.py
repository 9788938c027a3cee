"""The surrogates on the short corridor, where visits, advantages and J are known exactly."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from rlutils.adam import Adam
from rlutils.checks.trials import Answer
from rlutils.experiments.targets import corridor_return
from rlutils.ppo.losses import loss_and_slopes
from rlutils.worlds import short_corridor

RIGHT = np.linspace(0.02, 0.98, 193)
"""The probabilities of going right at which curves are drawn."""
# The six kinds of step are (state, action) in this order. Going right counts as +1, left as −1.
DIRECTIONS = np.tile([-1, 1], 3)
START, BATCH_STEPS, STEP_SIZE = 0.2, 500, 0.05


def kinds_of_step(right: float) -> tuple[np.ndarray, np.ndarray]:
    """How often each of the six kinds occurs in an episode, on average, and its advantage."""
    left, first = 1 - right, corridor_return(right)
    values = np.array([first, first + 1 / right, left * (first + 1 / right) - 1])
    visits = np.array([2 - right, 1, left]) / (right * left)
    advantages = short_corridor().transitions @ values - 1 - values[:, None]
    return np.outer(visits, [left, right]).ravel(), advantages.ravel()


def surrogate(loss: Answer, old_right: float, *settings: float) -> np.ndarray:
    """What a loss predicts for J at each of `RIGHT`, from an endless batch of the old policy."""
    counts, advantages = kinds_of_step(old_right)
    # Scaling a step's advantage counts the step that many times, with or without clipping.
    weights = len(counts) * counts * advantages
    old = log_expit(DIRECTIONS * logit(old_right))
    new = log_expit(DIRECTIONS * logit(RIGHT)[:, None])
    losses = [loss_and_slopes(loss, row, old, weights, *settings)[0] for row in new]
    return corridor_return(old_right) - np.array(losses)


class Climb(NamedTuple):
    epochs: int  # on each batch
    returns: np.ndarray  # (runs, batches * epochs + 1): the exact J


def climb(
    loss: Answer, *settings: float, batches: int, epochs: int, runs: int = 30, seed: int = 0
) -> Climb:
    """Adam on the logit of going right. A batch is sampled, but its advantages are exact."""
    rng, logits = np.random.default_rng(seed), np.full((runs, 1), logit(START))
    returns = [corridor_return(expit(logits[:, 0]))]
    for _ in range(batches):
        drawn = [_draw(rng, right) for right in expit(logits[:, 0])]
        directions, advantages = np.swapaxes(drawn, 0, 1)
        old, adam = log_expit(directions * logits), Adam(logits)
        for _ in range(epochs):
            new = log_expit(directions * logits)
            _, slopes = loss_and_slopes(loss, new, old, advantages, *settings)
            scores = directions * expit(-directions * logits)
            adam.step((slopes * scores).sum(axis=1, keepdims=True), STEP_SIZE)
            returns.append(corridor_return(expit(logits[:, 0])))
    return Climb(epochs, np.transpose(returns))


def _draw(rng: np.random.Generator, right: float) -> tuple[np.ndarray, np.ndarray]:
    counts, advantages = kinds_of_step(right)
    kinds = rng.choice(len(counts), BATCH_STEPS, p=counts / counts.sum())
    return DIRECTIONS[kinds], advantages[kinds]


class OneStep(NamedTuple):
    ratios: np.ndarray
    gains: dict[float, np.ndarray]  # minus the loss, for each advantage


def one_step(loss: Answer, *settings: float) -> OneStep:
    """A batch of one step, whose ratio varies."""
    ratios = np.linspace(0.5, 1.5, 51)

    def gain(ratio: float, advantage: float) -> float:
        old = np.log([0.5])
        return -loss_and_slopes(loss, old + np.log(ratio), old, np.array([advantage]), *settings)[0]

    return OneStep(ratios, {a: np.array([gain(r, a) for r in ratios]) for a in (1.0, -1.0)})
