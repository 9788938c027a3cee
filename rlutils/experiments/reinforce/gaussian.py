"""Gaussian policies: a puck on a table, and one step whose action is clipped."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.reinforce.batches import by_run, step_weights, undiscounted_returns
from rlutils.lockstep import checked, stacked, train
from rlutils.rollouts import Gaussian, rollout

PUCK, PUCK_UPDATES, PUCK_BATCH = "rlutils/PointMass-v0", 80, 16
MOTOR_STD, MOTOR_LIMIT, MOTOR_TARGET = 0.5, 1.0, 0.5


def _gaussian_scores(
    answer: Answer, parameters: np.ndarray, observations: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """(T, A, d + 1): the student's scores, for parameters whose last column is log σ."""
    result = answer(parameters[:, :-1], parameters[:, -1], observations, actions)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise CourseError("Your `gaussian_policy_scores` must return two arrays.")
    d_theta = checked(answer, result[0], (*actions.shape, observations.shape[1]))
    return np.dstack([d_theta, checked(answer, result[1], actions.shape)])


class Puck(NamedTuple):
    returns: np.ndarray  # (runs, iterations)
    stds: np.ndarray  # (runs, iterations): the policy's σ, averaged over its two forces
    paths: np.ndarray  # (iterations, batch, steps, 2): the positions in the first run's episodes


def puck(
    update: Answer,
    standardise: Answer,
    gaussian_scores: Answer,
    learn_std: bool = True,
    runs: int = 10,
    step_size: float = 0.5,
    seed: int = 0,
) -> Puck:
    """Batched REINFORCE on a linear Gaussian policy, whose σ starts at 1."""
    stds, paths = [], []

    def improved(parameters: np.ndarray, lengths: np.ndarray, *steps: np.ndarray) -> Any:
        observations, actions, returns = steps
        scores = _gaussian_scores(gaussian_scores, parameters, observations, actions)
        if not learn_std:
            scores[..., -1] = 0
        advantages = step_weights(standardise, returns, lengths)
        return update(parameters, scores, advantages, step_size / len(actions), 1.0)

    def iterate(parameters: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        policy = Gaussian(parameters[..., :-1], log_std=parameters[..., -1])
        played = rollout(
            PUCK, policy, seeds, PUCK_BATCH, record=("observations", "actions", "rewards")
        )
        stds.append(np.exp(parameters[..., -1]).mean(axis=1))
        paths.append(played.observations.reshape(runs, PUCK_BATCH, -1, 4)[0, ..., :2].copy())
        batches = by_run(played, played.observations, played.actions, undiscounted_returns(played))
        results = [improved(each, *steps) for each, steps in zip(parameters, batches, strict=True)]
        return played.returns.mean(axis=1), stacked(update, results, (2, 5))

    training = train(iterate, np.zeros((runs, 2, 5)), PUCK_UPDATES, seed)
    return Puck(training.returns, np.transpose(stds), np.array(paths))


class Clipping(NamedTuple):
    means: np.ndarray  # (P,)
    exact: np.ndarray  # (P,): dJ/dμ at each mean
    best: float  # the mean at which that is 0
    estimates: dict[str, np.ndarray]  # each (P,), by the code that made the batches
    paths: dict[str, np.ndarray]  # each (runs, updates + 1): μ as REINFORCE follows such estimates


def clipping(
    try_forces: Answer, gaussian_scores: Answer, runs: int = 5, updates: int = 80, seed: int = 0
) -> Clipping:
    """REINFORCE on the motor's μ, with batches from `try_forces` and from the faulty original."""
    rng, means = np.random.default_rng(seed), np.linspace(-0.5, 2.5, 25)

    def estimate(batch_from: Answer, mean: float, samples: int) -> float:
        noise = rng.standard_normal(samples)
        batch = batch_from(mean, MOTOR_STD, noise, MOTOR_LIMIT, MOTOR_TARGET)
        actions, rewards = checked(batch_from, batch, (2, samples))
        parameters, ones = np.array([[mean, np.log(MOTOR_STD)]]), np.ones((samples, 1))
        scores = _gaussian_scores(gaussian_scores, parameters, ones, actions[:, None])[:, 0, 0]
        return float(np.mean(rewards * scores))

    def path(batch_from: Answer) -> list[float]:
        visited = [1.5]
        for _ in range(updates):
            visited.append(visited[-1] + 0.2 * estimate(batch_from, visited[-1], samples=100))
        return visited

    estimates, paths = {}, {}
    for name, code in {"as handed out": _as_handed_out, "yours": try_forces}.items():
        estimates[name] = np.array([estimate(code, mean, samples=20_000) for mean in means])
        paths[name] = np.array([path(code) for _ in range(runs)])
    best = brentq(_exact_slopes, MOTOR_TARGET, MOTOR_LIMIT)
    return Clipping(means, _exact_slopes(means), best, estimates, paths)


def _as_handed_out(
    mean: float, std: float, noise: np.ndarray, limit: float, target: float
) -> tuple[np.ndarray, np.ndarray]:
    actions = np.clip(mean + std * noise, -limit, limit)
    return actions, -((actions - target) ** 2)


def _exact_slopes(means: np.ndarray) -> np.ndarray:
    """The expectation of the reward's slope: -2(a - target) between the limits, and 0 outside."""
    low, high = (-MOTOR_LIMIT - means) / MOTOR_STD, (MOTOR_LIMIT - means) / MOTOR_STD
    bump = (np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)) / np.sqrt(2 * np.pi)
    return -2 * ((means - MOTOR_TARGET) * (ndtr(high) - ndtr(low)) + MOTOR_STD * bump)
