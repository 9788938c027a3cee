"""The truth, against which estimators are drawn: exact objectives, gradients and trajectories.

The tabular functions take a `TabularMDP` and the `theta` (A, d) of a `Softmax` policy. `value`,
`gradient` and `action_probabilities` also take a stack of any shape (..., A, d). The horizon is
the MDP's own unless one is given, as in `rollout`; `math.inf` lifts it.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.special
from numpy.typing import ArrayLike

from rlutils.errors import CourseError, whole_number
from rlutils.rollouts.policies import finite_array
from rlutils.worlds import lqr
from rlutils.worlds.tabular import ROUNDING, TabularMDP

MAX_TRAJECTORIES = 100_000
# A policy that expects to visit a state more often than this is taken never to end.
MAX_VISITS = 1e13


def action_probabilities(mdp: TabularMDP, theta: ArrayLike) -> np.ndarray:
    """π(a | s), of shape (..., S, A)."""
    if not isinstance(mdp, TabularMDP):
        raise CourseError(f"Exact answers need a TabularMDP such as short_corridor(), not {mdp!r}.")
    theta, shape = finite_array("theta", theta), (mdp.rewards.shape[1], mdp.features.shape[1])
    if theta.shape[-2:] != shape:
        raise CourseError(f"`theta` has shape {theta.shape}, but this MDP needs {shape}.")
    return scipy.special.softmax(mdp.features @ theta.mT, axis=-1)


def value(
    mdp: TabularMDP, theta: ArrayLike, gamma: float = 1.0, horizon: float | None = None
) -> np.ndarray:
    """J(θ) = E[Σ γᵗ·r_t] from the start distribution: a number, or one for each stacked θ."""
    chain = _Chain(mdp, theta, gamma, horizon)
    return np.vecdot(chain.occupancy(), chain.rewards)


def gradient(
    mdp: TabularMDP, theta: ArrayLike, gamma: float = 1.0, horizon: float | None = None
) -> np.ndarray:
    """∇J(θ), with the shape of `theta`, by the policy gradient theorem."""
    chain = _Chain(mdp, theta, gamma, horizon)
    weighted = chain.policy * chain.weighted_action_values()
    by_logit = weighted - chain.policy * weighted.sum(axis=-1, keepdims=True)
    return by_logit.mT @ mdp.features


class _Chain:
    """The discounted Markov chain that a policy makes of an MDP."""

    def __init__(
        self, mdp: TabularMDP, theta: ArrayLike, gamma: float, horizon: float | None
    ) -> None:
        if not 0 <= gamma <= 1:
            raise CourseError(f"`gamma` must be between 0 and 1, not {gamma}.")
        self.mdp, self.gamma, self.policy = mdp, gamma, action_probabilities(mdp, theta)
        self.steps = None if horizon == math.inf else _steps(mdp, horizon)
        self.moves = gamma * np.einsum("...sa,san->...sn", self.policy, mdp.transitions)
        self.rewards = np.vecdot(self.policy, mdp.rewards)

    def _distributions(self, steps: int) -> list[np.ndarray]:
        """γᵗ·P(s_t = s) for each t."""
        rows = [np.broadcast_to(self.mdp.start, self.rewards.shape)]
        for _ in range(steps - 1):
            rows.append((rows[-1][..., None, :] @ self.moves)[..., 0, :])
        return rows

    def _visits(self) -> np.ndarray:
        """Σ γᵗ·P(s_t = s' | s_0 = s) over all time."""
        try:
            visits = np.linalg.inv(np.eye(len(self.mdp.start)) - self.moves)
            if np.abs(visits).max() < MAX_VISITS:
                return visits
        except np.linalg.LinAlgError:
            pass
        raise CourseError("This policy may never end an episode: use γ < 1 or a finite horizon.")

    def occupancy(self) -> np.ndarray:
        """Σ γᵗ·P(s_t = s), of shape (..., S)."""
        if self.steps is None:
            return self.mdp.start @ self._visits()
        return np.sum(self._distributions(self.steps), axis=0)

    def _backed_up(self, ahead: np.ndarray) -> np.ndarray:
        return self.mdp.rewards + self.gamma * np.inner(ahead, self.mdp.transitions)

    def weighted_action_values(self) -> np.ndarray:
        """Σ γᵗ·P(s_t = s)·Q_t(s, a), of shape (..., S, A)."""
        if self.steps is None:
            ahead = np.vecdot(self._visits(), self.rewards[..., None, :])
            return self.occupancy()[..., None] * self._backed_up(ahead)
        total, ahead = np.zeros_like(self.policy), np.zeros_like(self.rewards)
        for distribution in reversed(self._distributions(self.steps)):
            action_values = self._backed_up(ahead)
            total += distribution[..., None] * action_values
            ahead = np.vecdot(self.policy, action_values)
        return total


def _steps(mdp: TabularMDP, horizon: float | None) -> int:
    return whole_number("horizon", mdp.horizon if horizon is None else horizon, least=1)


class Trajectory(NamedTuple):
    """One of the ways in which an episode of T steps can go."""

    states: np.ndarray  # (T,)
    actions: np.ndarray  # (T,)
    rewards: np.ndarray  # (T,)
    scores: np.ndarray  # (T, A, d): ∇θ log π(a_t | s_t)
    policy_factor: float  # Π π(a_t | s_t)
    dynamics_factor: float  # P(s_0)·Π P(s_t+1 | s_t, a_t), with the chance of ending if it ends

    @property
    def probability(self) -> float:
        return self.policy_factor * self.dynamics_factor


def trajectories(mdp: TabularMDP, theta: ArrayLike, horizon: int | None = None) -> list[Trajectory]:
    """Every trajectory that the MDP allows, in an order that does not depend on `theta`."""
    policy = action_probabilities(mdp, theta)
    if policy.ndim != 2:
        raise CourseError("Trajectories are listed for one `theta` at a time, not for a stack.")
    scores = np.einsum("sab,sd->sabd", np.eye(policy.shape[1]) - policy[:, None], mdp.features)
    found = []
    for path, dynamics in _paths(mdp, _steps(mdp, horizon)):
        states, actions = np.array(path).T
        taken = states, actions
        chosen = float(policy[taken].prod())
        found.append(Trajectory(*taken, mdp.rewards[taken], scores[taken], chosen, dynamics))
    return found


def _paths(mdp: TabularMDP, horizon: int) -> list[tuple[tuple, float]]:
    """Each possible sequence of (state, action), with its dynamics factor."""
    ending = 1 - mdp.transitions.sum(axis=2)
    _refuse_too_many(mdp, ending > ROUNDING, horizon)
    finished = []
    unfinished: list[tuple[tuple, int, float]] = [
        ((), state, mdp.start[state]) for state in np.flatnonzero(mdp.start).tolist()
    ]
    while unfinished:
        before, state, chance = unfinished.pop()
        for action, row in enumerate(mdp.transitions[state]):
            path = (*before, (state, action))
            if len(path) == horizon:
                finished.append((path, float(chance)))
                continue
            if ending[state, action] > ROUNDING:
                finished.append((path, float(chance * ending[state, action])))
            unfinished += [(path, to, chance * row[to]) for to in np.flatnonzero(row).tolist()]
    return sorted(finished)


def _refuse_too_many(mdp: TabularMDP, can_end: np.ndarray, horizon: int) -> None:
    ways, branches, ended = (mdp.start > 0).astype(int), (mdp.transitions > 0).sum(axis=1), 0
    for _ in range(horizon):
        if ended + ways.sum() * can_end.shape[1] > MAX_TRAJECTORIES:
            raise CourseError(
                f"There are over {MAX_TRAJECTORIES:,} trajectories of up to {horizon} steps. "
                "Give a shorter `horizon`."
            )
        ended += ways @ can_end.sum(axis=1)
        ways = ways @ branches


def lqr_optimum() -> tuple[np.ndarray, float]:
    """The best `Deterministic` theta for `rlutils/LQR-v0`, and its long-run cost per step."""
    riccati = scipy.linalg.solve_discrete_are(lqr.A, lqr.B, lqr.Q, lqr.R)
    gain = np.linalg.solve(lqr.R + lqr.B.T @ riccati @ lqr.B, lqr.B.T @ riccati @ lqr.A)
    return -gain, float(np.trace(riccati))


def lqr_cost(theta: ArrayLike) -> float:
    """The long-run cost per step of the control u = θ·x; infinite if it is unstable."""
    theta = finite_array("theta", theta)
    if theta.shape != lqr.B.T.shape:
        raise CourseError(f"`theta` has shape {theta.shape}, but the LQR needs {lqr.B.T.shape}.")
    closed_loop = lqr.A + lqr.B @ theta
    if np.abs(np.linalg.eigvals(closed_loop)).max() >= 1:
        return math.inf
    covariance = scipy.linalg.solve_discrete_lyapunov(closed_loop, np.eye(len(lqr.A)))
    return float(np.trace((lqr.Q + theta.T @ lqr.R @ theta) @ covariance))
