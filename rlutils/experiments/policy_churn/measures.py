"""What a learner's history says: its catch rate, its churn, and where that churn is."""

from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.experiments.policy_churn.learners import CHECKPOINTS, WINDOW, History
from rlutils.experiments.policy_churn.world import ACTIONS, catch_rate, catch_tables
from rlutils.lockstep import stacked

LATE = slice(-CHECKPOINTS // 3, None)


class OverTraining(NamedTuple):
    updates: np.ndarray  # (K,)
    values: np.ndarray  # (runs, K)


def catch_rates(history: History) -> OverTraining:
    return OverTraining(history.updates, catch_rate(history.policies[:, :, 0]))


def churn(policy_change: Answer, history: History) -> OverTraining:
    """The change per update, averaged over each window. All reachable states count equally."""
    weights, policies = catch_tables().reachable.astype(float), history.policies
    changes = [
        policy_change(window[step], window[step + 1], weights)
        for run in policies
        for window in run
        for step in range(WINDOW)
    ]
    by_window = stacked(policy_change, changes, ()).reshape(*policies.shape[:2], WINDOW)
    return OverTraining(history.updates, by_window.mean(axis=-1))


def churn_outside_batch(policy_change: Answer, history: History) -> tuple[float, float]:
    """The mean change in the states that an update was computed from, and in all the others."""
    reachable, policies = catch_tables().reachable, history.policies
    before, after = (
        part.reshape(-1, ACTIONS) for part in (policies[:, :, :-1], policies[:, :, 1:])
    )
    groups = history.in_batch, reachable & ~history.in_batch
    changes = [policy_change(before, after, group.ravel().astype(float)) for group in groups]
    inside, outside = stacked(policy_change, changes, ())
    return inside, outside


def _late(values: np.ndarray) -> np.ndarray:
    """The reachable states' values in the last third of training."""
    return values[:, LATE, :, catch_tables().reachable]


class Flips(NamedTuple):
    gaps: np.ndarray  # (bins,): the median gap in each tenth of the states
    shares: np.ndarray  # (runs, bins): how often the next update changed the greedy action


def flips_by_gap(action_gaps: Answer, history: History) -> Flips:
    outputs = _late(history.outputs).astype(float)
    flipped = np.diff(outputs.argmax(axis=-1), axis=2).reshape(len(outputs), -1) != 0
    before = outputs[:, :, :-1].reshape(len(outputs), -1, ACTIONS)
    gaps = stacked(action_gaps, map(action_gaps, before), before.shape[1:2])
    tenths = np.array_split(gaps.argsort(axis=1), 10, axis=1)
    medians = [np.median(np.take_along_axis(gaps, tenth, 1)) for tenth in tenths]
    shares = [np.take_along_axis(flipped, tenth, 1).mean(axis=1) for tenth in tenths]
    return Flips(np.array(medians), np.transpose(shares))


def harmless_churn(harmless_change: Answer, history: History) -> OverTraining:
    """The part of `churn` that moves between optimal actions."""
    world = catch_tables()
    policies, optimal = history.policies[..., world.reachable, :], world.optimal[world.reachable]
    optimal = np.tile(optimal, (WINDOW, 1))
    changes = [
        harmless_change(window[:-1].reshape(-1, ACTIONS), window[1:].reshape(-1, ACTIONS), optimal)
        for run in policies
        for window in run
    ]
    means = stacked(harmless_change, changes, optimal.shape[:1]).mean(axis=1)
    return OverTraining(history.updates, means.reshape(policies.shape[:2]))
