"""The exact mean and variance of one episode's gradient estimate, for any critic and any λ.

From a state on, the advantage and the estimate obey Â = δ + γλ·Â′ and ĝ = score·Â + γ·ĝ′, where a
prime marks the same quantity one step later. So each of their moments obeys a Bellman equation.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rlutils import exact
from rlutils.worlds import TabularMDP


class EstimateMoments(NamedTuple):
    mean: np.ndarray  # shaped like θ
    variance: float  # summed over the parameters


def every_score(mdp: TabularMDP, theta: np.ndarray) -> np.ndarray:
    """(S, A, *theta.shape): the score of each action in each state."""
    anywhere = replace(mdp, start=np.full(len(mdp.start), 1 / len(mdp.start)))
    first_steps = exact.trajectories(anywhere, theta, horizon=1)
    return np.reshape([step.scores for step in first_steps], mdp.rewards.shape + theta.shape)


def true_values(mdp: TabularMDP, theta: np.ndarray, gamma: float) -> np.ndarray:
    """(S,): v of each state, which is J for an episode that starts there."""
    starts = (replace(mdp, start=row) for row in np.eye(len(mdp.start)))
    return np.array([exact.value(world, theta, gamma, math.inf) for world in starts])


def estimate_moments(
    mdp: TabularMDP, theta: np.ndarray, critic: np.ndarray, gamma: float, lam: float
) -> EstimateMoments:
    """Of ĝ = Σ γᵗ·Â_t·score_t with no time limit, where `critic` (S,) holds each state's value."""
    policy, scores = exact.action_probabilities(mdp, theta), every_score(mdp, theta)
    states, fade = len(policy), gamma * lam
    # Arrays over (state, action, next state, parameter). Next state S is the end, where all is 0.
    ending = 1 - mdp.transitions.sum(axis=2, keepdims=True)
    chance = policy[..., None] * np.concatenate([mdp.transitions, ending], axis=2)
    score = scores.reshape(*policy.shape, 1, -1)
    surprise = mdp.rewards[..., None] + gamma * np.append(critic, 0) - critic[:, None, None]
    delta = surprise[..., None]

    def ahead(now: np.ndarray, discount: float) -> np.ndarray:
        """Solve x = E[now + discount·x′], and return a row of x for each next state."""
        moves = chance.sum(axis=1)[:, :states]
        means = (chance[..., None] * now).sum(axis=(1, 2))
        return np.pad(np.linalg.solve(np.eye(states) - discount * moves, means), [(0, 1), (0, 0)])

    advantage = ahead(delta, fade)
    first_terms = delta**2 + 2 * fade * delta * advantage
    advantage_squared = first_terms + fade**2 * ahead(first_terms, fade**2)
    estimate = ahead(score * (delta + fade * advantage), gamma)
    product = ahead(score * advantage_squared + gamma * delta * estimate, gamma * fade)
    cross_terms = 2 * gamma * score * (delta * estimate + fade * product)
    square = ahead(score**2 * advantage_squared + cross_terms, gamma**2)
    mean = mdp.start @ estimate[:states]
    return EstimateMoments(
        mean.reshape(theta.shape), float(np.sum(mdp.start @ square[:states] - mean**2))
    )
