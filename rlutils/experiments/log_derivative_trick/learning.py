"""The notebook's loop on the fishing trip, for many runs at once, and the challenge."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.experiments.log_derivative_trick.trips import (
    TRIP,
    TRIP_SHAPE,
    UNIFORM,
    step_scores,
    trip_name,
)
from rlutils.experiments.targets import best_fishing_value
from rlutils.lockstep import stacked
from rlutils.progress import progress
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import TabularMDP


def _play(
    softmax_score: Answer, sea: TabularMDP, thetas: np.ndarray, seeds: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The scores and rewards of one trip for each policy."""
    played = rollout(sea, Softmax(thetas), seeds, record=["states", "actions", "rewards"])
    policies = exact.action_probabilities(sea, thetas).repeat(sea.horizon, axis=0)
    scores = step_scores(softmax_score, policies, played.states, played.actions)
    return zip(played.split(scores), played.split(played.rewards), strict=True)


def fishing_paths(
    softmax_score: Answer,
    full_return_gradient: Answer,
    sea: TabularMDP,
    seeds: np.ndarray,
    step_size: float,
) -> np.ndarray:
    """The paths (runs, trips + 1, 2, 3) of the notebook's loop, one for each row of `seeds`."""
    history = [np.zeros((len(seeds), *TRIP_SHAPE))]
    for column in progress(seeds.T, "Fishing"):
        trips = _play(softmax_score, sea, history[-1], column)
        results = (full_return_gradient(scores, rewards, 1.0) for scores, rewards in trips)
        history.append(history[-1] + step_size * stacked(full_return_gradient, results, TRIP_SHAPE))
    return np.stack(history, axis=1)


class FishingProgress(NamedTuple):
    episodes: np.ndarray  # (K,)
    values: np.ndarray  # (runs, K): the exact J
    best: float
    names: list[str]
    returns: np.ndarray  # (trips,)
    probabilities: np.ndarray  # (runs, K, trips)


def fishing_progress(sea: TabularMDP, paths: np.ndarray) -> FishingProgress:
    """The exact J and each trip's probability, at snapshots along the paths."""
    # Snapshots crowd at the start, where the policy changes fastest.
    shown = np.unique(((paths.shape[1] - 1) * np.linspace(0, 1, 30) ** 2).round().astype(int))
    thetas, trips = paths[:, shown], exact.trajectories(sea, UNIFORM)
    policies = exact.action_probabilities(sea, thetas)
    chances = [policies[..., t.states, t.actions].prod(axis=-1) * t.dynamics_factor for t in trips]
    return FishingProgress(
        episodes=shown,
        values=exact.value(sea, thetas),
        best=best_fishing_value(sea),
        names=list(map(trip_name, trips)),
        returns=np.array([trip.rewards.sum() for trip in trips]),
        probabilities=np.stack(chances, axis=-1),
    )


def fishing_challenge(step: Answer, softmax_score: Answer, seed: int = 4000) -> float:
    """The mean J, without the bonus, of 200 crews that each learn from 60 trips with a bonus."""
    rng, crews, trips, bonus = np.random.default_rng(seed), 200, 60, 5
    sea, thetas = replace(TRIP, rewards=TRIP.rewards + bonus), np.zeros((crews, *TRIP_SHAPE))
    returns = np.zeros((crews, trips))
    for trip in range(trips):
        played = list(_play(softmax_score, sea, thetas, rng.integers(2**63, size=crews)))
        returns[:, trip] = [rewards.sum() for _, rewards in played]
        earlier = returns[:, :trip].copy()
        results = (step(*each, past) for each, past in zip(played, earlier, strict=True))
        thetas = thetas + stacked(step, results, TRIP_SHAPE)
    return float(exact.value(TRIP, thetas).mean())
