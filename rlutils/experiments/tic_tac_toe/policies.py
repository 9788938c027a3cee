"""Policies made of the student's functions, and their exact results."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.lockstep import checked, stacked
from rlutils.worlds.tic_tac_toe import (
    FEATURES,
    SQUARES,
    after,
    outcome_rates,
    player,
    positions,
)

Logits = Callable[[np.ndarray, np.ndarray], np.ndarray]

OPPONENTS = {"random": 0.0, "minimax": 1.0}


def rates(policy: np.ndarray) -> np.ndarray:
    """(2, 3): the exact chances to win, draw and lose, against each of `OPPONENTS`."""
    return np.array([outcome_rates(policy, skill) for skill in OPPONENTS.values()])


def reference_rates() -> dict[str, np.ndarray]:
    return {name: rates(player(skill)[positions().turns]) for name, skill in OPPONENTS.items()}


def linear_logits(theta: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ theta.mT


def checked_probs(legal_softmax: Answer, logits: np.ndarray, where: Any) -> np.ndarray:
    """The student's probabilities in the positions `where`, if a game can be played with them."""
    legal = positions().legal[where]
    probs = checked(legal_softmax, legal_softmax(logits, legal.copy()), legal.shape)
    if probs.min() < 0 or probs[~legal].any() or np.abs(probs.sum(axis=-1) - 1).max() > 1e-5:
        raise CourseError(
            "Your `legal_softmax` must share probability 1 among the legal moves of each board. "
            "Run its check cell to find out why it does not."
        )
    return probs


def whole_policy(legal_softmax: Answer, logits: Logits, theta: np.ndarray) -> np.ndarray:
    game = positions()
    return checked_probs(legal_softmax, logits(theta, game.features[game.turns]), game.turns)


def by_position(policy: np.ndarray) -> np.ndarray:
    """(N, 9): a policy's rows under their positions' numbers."""
    probs = np.zeros(positions().legal.shape)
    probs[positions().turns] = policy
    return probs


def policy_of(legal_softmax: Answer, logits_of: Callable[[np.ndarray], Any]) -> np.ndarray:
    """(turns, 9): how X moves in every position, given its logits for one board's features."""
    game = positions()
    logits = stacked(logits_of, map(logits_of, game.features[game.turns]), (SQUARES,))
    return checked_probs(legal_softmax, logits, game.turns)


def checked_direction(direction: Answer, probs: np.ndarray, position: int, move: int) -> np.ndarray:
    result = direction(probs, positions().features[position].copy(), move)
    return checked(direction, result, (SQUARES, FEATURES))


class Nudges(NamedTuple):
    position: int
    move: int
    probs: np.ndarray  # (3, 9): after a step against ∇π, at θ = 0, and after a step along it


def nudge(
    legal_softmax: Answer,
    probability_gradient: Answer,
    moves: list[int],
    move: int,
    step_size: float,
) -> Nudges:
    """From θ = 0, make `move` less and more likely in the position that `moves` lead to."""
    after(*moves, move)  # Refuses an illegal move.
    position = after(*moves)
    features = positions().features[position]
    start = checked_probs(legal_softmax, np.zeros(SQUARES), position)
    step = step_size * checked_direction(probability_gradient, start, position, move)
    probs = [checked_probs(legal_softmax, sign * step @ features, position) for sign in (-1, 0, 1)]
    return Nudges(position, move, np.array(probs))
