"""The aliased gridworld: rival policies, walkers who follow them, and a hill climber."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import gymnasium
import numpy as np

from rlutils.checks.trials import Answer
from rlutils.experiments.stochastic_policies.answers import (
    ValueCurve,
    action_probabilities,
    distributions,
    state_values,
)
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress
from rlutils.rollouts import Softmax, rollout
from rlutils.worlds import aliased_gridworld

GRID = aliased_gridworld()
OBSERVATIONS = tuple(GRID.features.argmax(axis=1).tolist())
GRID_GAMMA = 0.9
WEST, EAST, SOUTH = range(3)
GREY_CELLS = [1, 3]


def grid_objective(policy_values: Answer, policy: np.ndarray) -> float:
    return GRID.start @ state_values(policy_values, GRID, policy, GRID_GAMMA)


def coin_policy(east: float) -> np.ndarray:
    """Go east with this probability in the grey cells, and make the best move in the others."""
    grey = [1 - east, east, 0]
    return np.array([[0, 1, 0], grey, [0, 0, 1], grey, [1, 0, 0]], dtype=float)


class RivalPolicies(NamedTuple):
    deterministic: np.ndarray  # (81,): every deterministic policy's J, in ascending order
    by_epsilon: ValueCurve  # J of ε-greedy around the best of them
    by_grey_epsilon: ValueCurve  # the same, exploring in the grey cells only
    by_coin: ValueCurve  # J of `coin_policy`
    policies: dict[str, np.ndarray]  # three rivals, each (S, A)
    values: dict[str, np.ndarray]  # their state values


def gridworld_contest(
    deterministic_policies: Answer, epsilon_greedy: Answer, policy_values: Answer
) -> RivalPolicies:
    states, actions = GRID.rewards.shape
    shape = (actions ** GRID.features.shape[1], states, actions)
    listed = deterministic_policies(np.array(OBSERVATIONS), actions)
    tables = distributions(deterministic_policies, checked(deterministic_policies, listed, shape))
    scores = np.array([grid_objective(policy_values, table) for table in tables])
    softened = partial(action_probabilities, epsilon_greedy)

    def sweep(policy_at: Callable[[float], np.ndarray]) -> ValueCurve:
        x = np.linspace(0, 1, 101)
        return ValueCurve(x, np.array([grid_objective(policy_values, policy_at(p)) for p in x]))

    # Several policies tie. ε-greedy gets the one that suits it best.
    leaders = tables[np.isclose(scores, scores.max())]
    best = max(leaders, key=lambda table: grid_objective(policy_values, softened(table, 0.1)))
    by_epsilon, by_coin = sweep(lambda epsilon: softened(best, epsilon)), sweep(coin_policy)
    is_grey = np.isin(range(states), GREY_CELLS)[:, None]
    by_grey_epsilon = sweep(lambda epsilon: np.where(is_grey, softened(best, epsilon), best))
    rivals = {
        "best deterministic": best,
        "ε-greedy, ε = 0.1": softened(best, 0.1),
        "best stochastic": coin_policy(by_coin.x[by_coin.values.argmax()]),
    }
    values = {name: state_values(policy_values, GRID, p, GRID_GAMMA) for name, p in rivals.items()}
    return RivalPolicies(np.sort(scores), by_epsilon, by_grey_epsilon, by_coin, rivals, values)


def walks(
    policies: Mapping[str, np.ndarray], walkers: int = 40, steps: int = 24, seed: int = 0
) -> dict[str, np.ndarray]:
    """Each walker's (column, row) at each time, (steps + 1, walkers, 2). Row -1 is the end."""
    visible = replace(GRID, features=np.eye(len(GRID.start)))
    places = {}
    for name, policy in policies.items():
        logits = np.log(np.maximum(policy, 1e-300)).T
        played = rollout(visible, Softmax(logits), seed, walkers, steps + 1, record="states")
        times = np.arange(steps + 1)[:, None]
        columns = played.states[played.starts + np.minimum(times, played.lengths - 1)]
        rows = np.where(times < played.lengths, 0, -1)
        places[name] = np.stack([columns, rows], axis=-1)
    return places


class WalkLengths(NamedTuple):
    east: np.ndarray  # (coins,): P(east | grey)
    played: np.ndarray  # (episodes, coins)
    exact: np.ndarray  # (coins,)


def walk_lengths(
    walk_length: Answer, policy_values: Answer, episodes: int = 300, seed: int = 0
) -> WalkLengths:
    """The steps that coins of different bias take to the money: in episodes, and exactly."""
    rng, east = np.random.default_rng(seed), np.linspace(0.2, 0.8, 7)
    env: gymnasium.Env = gymnasium.wrappers.TransformObservation(
        gymnasium.make("rlutils/AliasedGridworld-v0", disable_env_checker=True),
        lambda one_hot: int(one_hot.argmax()),
        gymnasium.spaces.Discrete(GRID.features.shape[1]),
    )
    env.reset(seed=seed)
    _, one_state_each = np.unique(OBSERVATIONS, return_index=True)
    played, exact = [], []
    for policy in map(coin_policy, progress(east, "Walking")):
        lengths = (walk_length(env, policy[one_state_each], rng) for _ in range(episodes))
        played.append(stacked(walk_length, lengths, ()))
        exact.append(state_values(policy_values, GRID, policy, 1.0, np.ones(policy.shape)).mean())
    return WalkLengths(east, np.transpose(played), np.array(exact))


class Learning(NamedTuple):
    objective: np.ndarray  # (seeds, proposals + 1)
    east: np.ndarray  # the same shape: P(east) in the western grey cell
    best_deterministic: float  # of the agent that cannot tell the grey cells apart
    best_stochastic: float  # of the same agent


def row_by_row(epsilon_greedy: Answer, epsilon: float) -> Answer:
    """ε-greedy in each row of a table, to stand in for a softmax."""
    return lambda table: action_probabilities(epsilon_greedy, table, epsilon)


def learn_gridworld(
    hill_climb: Answer,
    to_probabilities: Answer,
    policy_values: Answer,
    observations: Sequence[int] = OBSERVATIONS,
    seeds: int = 30,
    step_size: float = 0.5,
    proposals: int = 300,
    seed: int = 0,
) -> Learning:
    """The notebook's `climb_gridworld` many times, with a row of numbers for each observation."""
    rng, shape = np.random.default_rng(seed), (max(observations) + 1, GRID.rewards.shape[1])

    def policy(theta: np.ndarray) -> np.ndarray:
        probs = to_probabilities(np.take(theta, observations, axis=0))
        return checked(to_probabilities, probs, GRID.rewards.shape)

    def objective(theta: np.ndarray) -> float:
        return grid_objective(policy_values, policy(theta))

    def climb() -> np.ndarray:
        theta, deltas = rng.normal(0, 0.5, shape), rng.normal(0, step_size, (proposals, *shape))
        path = checked(hill_climb, hill_climb(objective, theta, deltas), (proposals + 1, *shape))
        # Most proposals are rejected, so most of the path repeats itself.
        distinct, order = np.unique(path, axis=0, return_inverse=True)
        facts = [(objective(each), policy(each)[GREY_CELLS[0], EAST]) for each in distinct]
        return np.array(facts)[order.ravel()]

    runs = np.array([climb() for _ in progress(range(seeds), "Climbing")])
    return Learning(
        objective=runs[..., 0],
        east=runs[..., 1],
        best_deterministic=grid_objective(policy_values, coin_policy(0)),
        best_stochastic=grid_objective(policy_values, coin_policy(0.5)),
    )
