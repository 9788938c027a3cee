"""The student's loop in the short corridor and on the fishing trip, where J is known exactly."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from rlutils import exact
from rlutils.checks.autodiff import detached
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.autodiff.batches import BATCH_RECORD, Batch, floats, tail_sums
from rlutils.lockstep import checked, name_of
from rlutils.progress import progress
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import short_corridor
from rlutils.worlds.fishing import HARBOUR, fishing_trip
from rlutils.worlds.tabular import TabularMDP

SEAS = fishing_trip(), fishing_trip(near=0.9, far=0.1)
"""Before and after the shoals move."""


class CorridorHistory(NamedTuple):
    """Each is (runs, updates), and is measured before the update."""

    values: np.ndarray  # the exact J
    losses: np.ndarray


def corridor(
    train: Answer,
    *,
    fresh: bool,
    updates: int = 50,
    episodes: int = 16,
    runs: int = 12,
    seed: int = 0,
) -> CorridorHistory:
    """With `fresh` batches of `episodes`, or with one batch that is as large as all of those."""
    histories = [
        _corridor_run(train, rng, fresh, updates, episodes if fresh else episodes * updates)
        for rng in progress(np.random.default_rng(seed).spawn(runs), "Training")
    ]
    return CorridorHistory(*np.moveaxis(np.array(histories), 2, 0))


def _corridor_run(
    train: Answer, rng: np.random.Generator, fresh: bool, updates: int, episodes: int
) -> list[tuple[float, float]]:
    world, network = short_corridor(), _linear(np.array([[1.0], [-1.0]]))
    batches: list[Batch] = []
    history = []

    def play(network: nn.Module) -> Batch:
        theta = _weights(train, network, (2, 1))
        if fresh or not batches:
            batches.append(_corridor_batch(world, theta, rng.integers(2**63), episodes))
        _, actions, advantages = map(detached, batches[-1])
        log_policy = theta[:, 0] - np.logaddexp.reduce(theta[:, 0])
        loss = -np.mean(log_policy[actions] * advantages)
        # Within these limits an episode ends some day, whatever a wrong loop has done.
        value = exact.value(world, theta.clip(-10, 10), horizon=math.inf)
        history.append((float(value), loss))
        return batches[-1]

    train(network, torch.optim.Adam(network.parameters(), lr=0.06), play, updates, 0.0)
    return _one_for_each_update(train, history, updates)


def _corridor_batch(world: TabularMDP, theta: np.ndarray, seed: Any, episodes: int) -> Batch:
    played = rollout(world, Softmax(theta), seed, episodes, record=BATCH_RECORD)
    returns = played.times - np.repeat(played.lengths, played.lengths)  # Every step pays −1.
    advantages = returns - returns.mean()
    return floats(played.observations), torch.tensor(played.actions), floats(advantages)


class FishingHistory(NamedTuple):
    """Each is (runs, updates), and is measured before the update."""

    values: np.ndarray  # the exact J
    near: np.ndarray  # the probability of sailing near


def moving_shoals(
    train: Answer, beta: float, seeds: Sequence[int], updates: int = 280, trips: int = 8
) -> FishingHistory:
    """The sea changes half way. One network holds all runs: each has three inputs of its own.

    Adam treats every weight by itself, whatever the scale of the loss, so the runs never meet.
    """
    runs = len(seeds)
    network = _linear(np.zeros((2, 3 * runs)))
    streams = np.array([np.random.default_rng(s).integers(2**63, size=updates) for s in seeds])
    first_inputs = np.repeat(3 * np.arange(runs), 2 * trips)
    history: list[np.ndarray] = []

    def play(network: nn.Module) -> Batch:
        update = min(len(history), updates - 1)
        sea = SEAS[0] if update < updates / 2 else SEAS[1]
        thetas = _weights(train, network, (2, 3 * runs)).reshape(2, runs, 3).transpose(1, 0, 2)
        played = rollout(sea, Softmax(thetas), streams[:, update], trips, record=BATCH_RECORD)
        near = exact.action_probabilities(sea, thetas)[:, HARBOUR, 0]
        history.append(np.array([exact.value(sea, thetas), near]))
        returns = tail_sums(played.rewards.reshape(runs, trips, 2))
        advantages = (returns - returns.mean(axis=1, keepdims=True)).ravel()
        inputs = torch.eye(3 * runs)[first_inputs + played.observations.argmax(axis=1)]
        return inputs, torch.tensor(played.actions), floats(advantages)

    train(network, torch.optim.Adam(network.parameters(), lr=0.1), play, updates, beta)
    return FishingHistory(*np.transpose(_one_for_each_update(train, history, updates), (1, 2, 0)))


def _one_for_each_update(train: Answer, history: list, updates: int) -> list:
    if len(history) != updates:
        raise CourseError(
            f"Your `{name_of(train)}` called `play` {len(history)} times for {updates} updates."
        )
    return history


def _weights(train: Answer, network: nn.Module, shape: tuple[int, int]) -> np.ndarray:
    return checked(train, detached(network.weight), shape)


def _linear(theta: np.ndarray) -> nn.Module:
    layer = nn.Linear(theta.shape[1], theta.shape[0], bias=False)
    layer.weight.data = floats(theta)
    return layer
