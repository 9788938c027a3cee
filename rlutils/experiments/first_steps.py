"""Notebook 0's experiments, which run the student's functions and the loops on the page."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rlutils.checks.trials import Answer
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.rollouts import Greedy, rollout
from rlutils.worlds import TabularMDP

PRIZE = 20
PEOPLE = 20
MOST_MOVES = 200
SWEEPS_SHOWN = (*range(13), 15, 20, 30, 50, 100)


def watch(
    play: Answer, env: gymnasium.Env, policies: Mapping[str, Answer], seed: int
) -> dict[str, np.ndarray]:
    """What each policy sees in one episode, from the same start."""

    def seen_by(policy: Answer) -> np.ndarray:
        seen = []

        def noting(observation: np.ndarray) -> Any:
            seen.append(observation.copy())
            return policy(observation)

        play(env, noting, seed)
        return np.array(seen)

    return {name: seen_by(policy) for name, policy in policies.items()}


class Discounting(NamedTuple):
    gammas: np.ndarray
    journeys: Mapping[str, tuple[int, float]]  # steps and prize
    returns: dict[str, np.ndarray]  # for each γ


def returns_by_discount(
    journey_return: Answer, journeys: Mapping[str, tuple[int, float]]
) -> Discounting:
    gammas = np.arange(50, 101) / 100
    returns = {
        name: stacked(journey_return, (journey_return(*journey, g) for g in gammas.tolist()), ())
        for name, journey in journeys.items()
    }
    return Discounting(gammas, journeys, returns)


class Reports(NamedTuple):
    by_episodes: dict[int, np.ndarray]  # (people, 2): each one's mean and standard error
    truth: float


@cache
def value_without_look_ahead(episodes: int = 50_000) -> float:
    """J on CartPole of pushing towards the pole's lean, with a standard error of 0.04."""
    towards_the_lean = Greedy(np.array([[0, 0, 0, 0], [0, 0, 1, 0]]))
    return float(rollout("CartPole-v1", towards_the_lean, seed=0, episodes=episodes).returns.mean())


def reports(
    play: Answer, policy: Answer, mean_and_error: Answer, episodes: list[int], seed: int = 0
) -> Reports:
    """Many people evaluate the policy without look-ahead, each on episodes of their own."""
    env, rng = gymnasium.make("CartPole-v1"), np.random.default_rng(seed)

    def everyones(count: int) -> np.ndarray:
        seeds = progress(rng.integers(2**32, size=(PEOPLE, count)).tolist(), "Evaluating")
        samples = (np.array([play(env, policy, each) for each in own]) for own in seeds)
        return stacked(mean_and_error, map(mean_and_error, samples), (2,))

    return Reports({count: everyones(count) for count in episodes}, value_without_look_ahead())


def sampled_reports(
    sample_returns: Answer, policy: Answer, mean_and_error: Answer, episodes: int, seed: int = 0
) -> Reports:
    """As `reports`, where each person calls `sample_returns` with a seed of their own."""
    env = gymnasium.make("CartPole-v1")
    seeds = np.random.default_rng(seed).integers(2**32, size=PEOPLE).tolist()
    sampled = (sample_returns(env, lambda seen: int(policy(seen)), episodes, s) for s in seeds)
    samples = stacked(sample_returns, sampled, (episodes,))
    results = stacked(mean_and_error, map(mean_and_error, samples), (2,))
    return Reports({episodes: results}, value_without_look_ahead())


class Crossings(NamedTuple):
    returns: np.ndarray
    mean: float
    error: float


def crossings(
    play: Answer,
    env: gymnasium.Env,
    policies: Mapping[str, Answer],
    mean_and_error: Answer,
    episodes: int,
    seed: int = 0,
) -> dict[str, Crossings]:
    # A river with a mistake in it may never end an episode.
    limited: gymnasium.Env = gymnasium.wrappers.TimeLimit(env, MOST_MOVES)
    seeds = np.random.default_rng(seed).integers(2**32, size=episodes).tolist()

    def evaluated(policy: Answer) -> Crossings:
        returns = np.array([play(limited, policy, each) for each in progress(seeds, "Crossing")])
        return Crossings(returns, *checked(mean_and_error, mean_and_error(returns.copy()), (2,)))

    return {name: evaluated(policy) for name, policy in policies.items()}


def river_tables(stones: int, risk: float, swept_back: bool = True) -> TabularMDP:
    """The river's model. Unless `swept_back`, a slip leaves the walker where they stood."""
    here = np.eye(stones)
    after_a_slip = here[[0] * stones] if swept_back else here
    leap = (1 - risk) * np.eye(stones, k=2) + risk * after_a_slip
    transitions = np.stack([np.eye(stones, k=1), leap], axis=1)
    arriving = (1 - transitions.sum(axis=2)).round(12)
    return TabularMDP(here[0], transitions, PRIZE * arriving - 1, here, horizon=MOST_MOVES)


def sweeps(
    values_of: Answer, world: TabularMDP, plans: Mapping[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Each policy's values after each of `SWEEPS_SHOWN`."""
    return {
        name: np.array([values_of(actions, world, sweeps=count) for count in SWEEPS_SHOWN])
        for name, actions in plans.items()
    }
