"""The climbing wall under a fixed policy, where every estimate can be held against the truth."""

import math
from functools import cache
from typing import NamedTuple

import gymnasium
import numpy as np
from scipy.optimize import approx_fprime

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.experiments.actor_critic.moments import estimate_moments, every_score, true_values
from rlutils.lockstep import checked
from rlutils.rollouts import Rollouts, Softmax, rollout
from rlutils.worlds import TabularEnv, TabularMDP

HOLDS, PRIZE, GAMMA = 8, 10.0, 0.9
STEP, LEAP = range(2)
STEP_SUCCEEDS, LEAP_SUCCEEDS = 0.8, 0.6
# Which way a corrupted critic errs at each hold.
ERROR_SIGNS = np.array([-1, -1, 1, -1, -1, 1, 1, 1])
LAMBDAS = np.linspace(0, 1, 41)


def _wall() -> TabularMDP:
    transitions, rewards, top = np.zeros((HOLDS, 2, HOLDS)), np.zeros((HOLDS, 2)), HOLDS - 1
    for hold in range(top):
        transitions[hold, STEP, [hold + 1, hold]] = STEP_SUCCEEDS, 1 - STEP_SUCCEEDS
        transitions[hold, LEAP, [min(hold + 2, top), 0]] = LEAP_SUCCEEDS, 1 - LEAP_SUCCEEDS
    rewards[top] = PRIZE
    return TabularMDP(np.eye(HOLDS)[0], transitions, rewards, np.eye(HOLDS), horizon=1000)


WALL = _wall()
THETA = np.zeros((2, HOLDS))
COIN = Softmax(THETA)


@cache
def coin_values() -> np.ndarray:
    return true_values(WALL, THETA, GAMMA)


def coin_action_values() -> np.ndarray:
    return WALL.rewards + GAMMA * WALL.transitions @ coin_values()


def wall_env(time_limit: int = WALL.horizon, seed: int = 0) -> gymnasium.Env:
    env: gymnasium.Env = gymnasium.wrappers.TimeLimit(TabularEnv(WALL), time_limit)
    env.reset(seed=seed)
    return env


def _climbs(episodes: int, seed: int) -> Rollouts:
    record = ["states", "observations", "final_observations", "actions", "rewards", "scores"]
    return rollout(WALL, COIN, seed, episodes, record=record)


def _visits_by(discounted_visits: Answer, gamma: float) -> np.ndarray:
    tables = WALL.start.copy(), WALL.transitions.copy(), exact.action_probabilities(WALL, THETA)
    return checked(discounted_visits, discounted_visits(*tables, gamma), (HOLDS,))


class Visits(NamedTuple):
    gamma: float
    solved: np.ndarray  # (S,)
    counted: np.ndarray  # (S,): the mean over episodes


def visits(discounted_visits: Answer, episodes: int, seed: int = 0) -> list[Visits]:
    """Without discounting, and with it."""
    played = _climbs(episodes, seed)
    return [
        Visits(
            gamma,
            _visits_by(discounted_visits, gamma),
            np.bincount(played.states, gamma**played.times, HOLDS) / episodes,
        )
        for gamma in (1.0, GAMMA)
    ]


class ThreeGradients(NamedTuple):
    """Three gradients, each shaped like θ."""

    discounted: np.ndarray
    undiscounted: np.ndarray
    numerical: np.ndarray


def theorem(discounted_visits: Answer, theorem_gradient: Answer) -> ThreeGradients:
    def gradient(gamma: float) -> np.ndarray:
        tables = exact.action_probabilities(WALL, THETA), coin_action_values()
        weights, scores = _visits_by(discounted_visits, gamma), every_score(WALL, THETA)
        return checked(theorem_gradient, theorem_gradient(weights, *tables, scores), THETA.shape)

    def objective(flat: np.ndarray) -> np.ndarray:
        return exact.value(WALL, flat.reshape(THETA.shape), GAMMA, math.inf)

    numerical = approx_fprime(THETA.ravel(), objective).reshape(THETA.shape)
    return ThreeGradients(gradient(GAMMA), gradient(1.0), numerical)


def _judged(answer: Answer, played: Rollouts, critic: np.ndarray, *settings: float) -> np.ndarray:
    """What `td_errors` or `gae` makes of these steps."""
    values = played.observations @ critic, played.next_observations @ critic
    flags = played.step_terminated, played.step_truncated
    result = answer(played.rewards.copy(), *values, *flags, *settings)
    return checked(answer, result, played.rewards.shape)


class Signals(NamedTuple):
    """Two estimates of one action's advantage, from each time that it was taken at a hold."""

    hold: int
    advantage: float
    from_returns: np.ndarray
    td_errors: np.ndarray


def signals(td_errors: Answer, hold: int, episodes: int, seed: int = 0) -> list[Signals]:
    """For the step and the leap, with the true values as the critic."""
    played, value = _climbs(episodes, seed), coin_values()[hold]
    errors = _judged(td_errors, played, coin_values(), GAMMA)
    steps_to_the_bell = played.lengths.repeat(played.lengths) - 1 - played.times
    returns = PRIZE * GAMMA**steps_to_the_bell
    taken = [(played.states == hold) & (played.actions == action) for action in (STEP, LEAP)]
    return [
        Signals(hold, action_value - value, returns[rows] - value, errors[rows])
        for rows, action_value in zip(taken, coin_action_values()[hold], strict=True)
    ]


def settled_values(collect_steps: Answer, time_limit: int, steps: int, seed: int = 0) -> np.ndarray:
    """(S,): the values at which the collected steps' TD errors average 0 at every hold."""
    coin = np.random.default_rng((seed, 1))
    rows = collect_steps(wall_env(time_limit, seed), lambda _: int(coin.random() < 0.5), steps)
    seen, _, rewards, following, terminated, _ = map(np.array, zip(*rows, strict=True))
    goes_on = ~terminated.astype(bool)
    equations = seen.T @ seen - GAMMA * seen[goes_on].T @ following[goes_on]
    return np.linalg.lstsq(equations, seen.T @ rewards)[0]


def corrupted(error: float) -> np.ndarray:
    """A critic that is wrong by this much at every hold."""
    return coin_values() + error * ERROR_SIGNS


class Errors(NamedTuple):
    """Of one episode's gradient estimate, for each λ, summed over the parameters."""

    lambdas: np.ndarray
    squared_bias: np.ndarray
    variance: np.ndarray


def _errors(lambdas: np.ndarray, means: list[np.ndarray], variances: list[float]) -> Errors:
    bias = np.array(means) - exact.gradient(WALL, THETA, GAMMA, math.inf)
    return Errors(lambdas, np.sum(bias**2, axis=(1, 2)), np.array(variances))


def exact_errors(critic: np.ndarray, lambdas: np.ndarray = LAMBDAS) -> Errors:
    moments = [estimate_moments(WALL, THETA, critic, GAMMA, lam) for lam in lambdas]
    return _errors(lambdas, [each.mean for each in moments], [each.variance for each in moments])


def bias_and_variance(
    gae: Answer, critic_errors: list[float], episodes: int, seed: int = 0
) -> dict[float, Errors]:
    """Measured with the student's `gae`, for each critic, on one set of episodes."""
    played, lambdas = _climbs(episodes, seed), np.linspace(0, 1, 6)
    discounted_scores = GAMMA ** played.times[:, None, None] * played.scores

    def estimates(error: float, lam: float) -> np.ndarray:
        advantages = _judged(gae, played, corrupted(error), GAMMA, lam)
        return np.add.reduceat(advantages[:, None, None] * discounted_scores, played.starts)

    results = {}
    for error in critic_errors:
        samples = [estimates(error, lam) for lam in lambdas.tolist()]
        means, variances = [g.mean(axis=0) for g in samples], [g.var(axis=0).sum() for g in samples]
        results[error] = _errors(lambdas, means, variances)
    return results
