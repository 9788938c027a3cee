"""The policy gradient theorem on the fishing trip, from a list of all its trajectories."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from rlutils import exact
from rlutils.worlds.fishing import fishing_trip


class StateAction(NamedTuple):
    """One action in one state."""

    state: int
    action: int
    visits: float  # discounted, to the state
    probability: float
    q: float
    advantage: float
    score: np.ndarray


class GradientRoutes(NamedTuple):
    choices: list[StateAction]
    gradients: dict[str, np.ndarray]  # each (2, 3), by the route that led to it


def fishing_theorem(theta: np.ndarray, gamma: float) -> GradientRoutes:
    """∇J as a sum over states, beside central differences of the exact J."""
    choices, nudge = _choices(theta, gamma), 1e-5
    nudges = nudge * np.eye(6).reshape(2, 3, 2, 3)
    up, down = (exact.value(fishing_trip(), theta + each, gamma) for each in (nudges, -nudges))
    with_q = [each.visits * each.probability * each.q * each.score for each in choices]
    centred = [each.visits * each.probability * each.advantage * each.score for each in choices]
    gradients = {
        "theorem, with q": np.sum(with_q, axis=0),
        "with q − v": np.sum(centred, axis=0),
        "differences of J": (up - down) / (2 * nudge),
    }
    return GradientRoutes(choices, gradients)


def _choices(theta: np.ndarray, gamma: float) -> list[StateAction]:
    """Each quantity is a plain average over the trips that pass through the state."""
    passing = defaultdict(list)
    for trip in exact.trajectories(fishing_trip(), theta):
        first, second = trip.rewards
        for t, to_go in enumerate([first + gamma * second, second]):
            passing[int(trip.states[t]), t].append((trip, to_go))
    choices = []
    for (state, t), visitors in sorted(passing.items()):
        chances = np.array([trip.probability for trip, _ in visitors])
        actions = np.array([trip.actions[t] for trip, _ in visitors])
        returns = np.array([to_go for _, to_go in visitors])
        for action in range(2):
            taken = actions == action
            q = np.average(returns[taken], weights=chances[taken])
            choice = StateAction(
                state,
                action,
                visits=gamma**t * chances.sum(),
                probability=chances[taken].sum() / chances.sum(),
                q=q,
                advantage=q - np.average(returns, weights=chances),
                score=visitors[taken.argmax()][0].scores[t],
            )
            choices.append(choice)
    return choices
