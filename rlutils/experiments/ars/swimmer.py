"""ARS beside REINFORCE on Swimmer, with the same episodes, policy and normalisation."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rlutils.ars import Method, Runs, start
from rlutils.ars.search import SEARCHING, generator
from rlutils.ars.sweeps import fresh_scores, stretches
from rlutils.checks.trials import Answer
from rlutils.experiments.ars.worlds import SWIMMER
from rlutils.progress import progress
from rlutils.rollouts import Gaussian, rollout

ITERATIONS, BETWEEN_TESTS, EPISODES, HORIZON = 25, 5, 8, 400
# Of eight settings, the best median, on three seeds that no figure shows.
REINFORCE_STEP, REINFORCE_NOISE = 0.05, 1.0


class Swimming(NamedTuple):
    episodes: np.ndarray  # (K,)
    scores: dict[str, np.ndarray]  # (S, K)
    best: tuple[np.ndarray, np.ndarray, np.ndarray]  # θ, mean and var of ARS's best test


def swimming_race(
    ars_update: Answer, update_moments: Answer, seeds: Iterable[int] = range(4)
) -> Swimming:
    method = Method(
        SWIMMER,
        ars_update,
        step_size=0.1,
        noise=0.2,
        directions=EPISODES // 2,
        top_b=1,
        update_moments=update_moments,
        horizon=HORIZON,
    )
    stops, rival = range(0, ITERATIONS + 1, BETWEEN_TESTS), start(method, seeds)
    trained = stretches(method, rival, stops, test_episodes=1)
    history, scores, rival_scores = [], [], []
    for stop in progress(stops, "Swimmer"):
        runs, score = next(trained)
        while rival.iterations[0] < stop:
            rival = Runs.joined(_reinforce(run, update_moments) for run in rival.each())
        history.append(runs)
        scores.append(score)
        rival_scores.append(fresh_scores(method, rival, episodes=1))
    every, best = Runs.joined(history), np.argmax(scores)
    return Swimming(
        EPISODES * np.array(stops),
        {"ARS": np.transpose(scores), "REINFORCE": np.transpose(rival_scores)},
        (every.theta[best], every.mean[best], every.var[best]),
    )


def reinforce_direction(scores: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """From (E, T, ...) and (E, T). Each action is judged by the rewards that follow it, beside
    those of the other episodes. The result's entries have a root mean square of 1, like ARS's δ.
    """
    following = rewards @ np.tri(rewards.shape[1])
    direction = np.tensordot(following - following.mean(axis=0), scores, axes=2)
    return direction / np.sqrt(np.mean(direction**2))


def _reinforce(run: Runs, update_moments: Answer) -> Runs:
    """One update of a single run."""
    seed, iteration, steps, theta, mean, var = (rows[0] for rows in run)
    policy = Gaussian(theta, mean=mean, var=var, log_std=np.log(REINFORCE_NOISE))
    key = generator(seed, SEARCHING, iteration).integers(2**63)
    played = rollout(SWIMMER, policy, key, EPISODES, HORIZON, ["scores", "rewards", "observations"])
    scores, rewards = (np.stack(played.split(each)) for each in (played.scores, played.rewards))
    theta = theta + REINFORCE_STEP * reinforce_direction(scores, rewards)
    _, mean, var = update_moments(steps, mean.copy(), var.copy(), played.observations)
    after = seed, iteration + 1, steps + rewards.size, theta, mean, var
    return Runs(*(np.array([each]) for each in after))
