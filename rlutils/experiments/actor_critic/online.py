"""The student's one-step actor-critic, watched through the probabilities that it draws from."""

import math
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from rlutils import exact
from rlutils.checks.trials import Answer
from rlutils.experiments.actor_critic.moments import estimate_moments, true_values
from rlutils.experiments.actor_critic.wall import GAMMA, HOLDS, LEAP, WALL
from rlutils.lockstep import checked
from rlutils.progress import progress
from rlutils.worlds import TabularEnv, TabularMDP, short_corridor

RIGHT = 1


class _Watched(TabularEnv):
    """Keeps, after each episode, the probabilities that were last used in each state."""

    def __init__(self, mdp: TabularMDP, train: Answer, seed: int) -> None:
        super().__init__(mdp)
        self.train, self.np_random = train, np.random.default_rng(seed)
        self.latest = np.full(mdp.rewards.shape, 0.5)
        self.history: list[np.ndarray] = []

    def choose(self, probs: Any) -> int:
        self.latest[self.state] = checked(self.train, probs, (2,))
        return int(self.np_random.random() < self.latest[self.state, 1])

    def reset(self, **options: Any) -> Any:
        self.history.append(self.latest.copy())
        return super().reset(**options)


def _policies(
    train: Answer,
    mdp: TabularMDP,
    runs: int,
    seed: int,
    episodes: int,
    actor_step: float,
    critic_step: float,
    gamma: float,
) -> np.ndarray:
    """(runs, episodes, S, 2): each run's policy as each of its episodes begins."""
    histories = []
    for run in progress(range(seed, seed + runs), "Training"):
        env = _Watched(mdp, train, run)
        limited: gymnasium.Env = gymnasium.wrappers.TimeLimit(env, mdp.horizon)
        train(limited, env.choose, episodes, actor_step, critic_step, gamma)
        # An answer may reset more often than it plays.
        histories.append(np.array(env.history)[np.arange(episodes) * len(env.history) // episodes])
    return np.array(histories)


class Climbs(NamedTuple):
    values: np.ndarray  # (runs, episodes): the exact J
    leaps: np.ndarray  # (runs, S): the last probability of leaping


def climb_online(
    train: Answer, episodes: int, actor_step: float, critic_step: float, runs: int, seed: int = 0
) -> Climbs:
    policies = _policies(train, WALL, runs, seed, episodes, actor_step, critic_step, GAMMA)
    thetas = np.log(policies.clip(1e-12)).mT
    return Climbs(exact.value(WALL, thetas, GAMMA, math.inf), policies[:, -1, :, LEAP])


def best_climb() -> tuple[float, np.ndarray]:
    """The best J, and whether to leap at each hold below the top, by trying every such rule."""
    rules = np.array(list(product([0, 1], repeat=HOLDS)))
    thetas = 50.0 * np.stack([1 - rules, rules], axis=1)
    # Starting anywhere also settles the holds that the best climb never touches.
    anywhere = replace(WALL, start=np.full(HOLDS, 1 / HOLDS))
    best = exact.value(anywhere, thetas, GAMMA, math.inf).argmax()
    return float(exact.value(WALL, thetas[best], GAMMA, math.inf)), rules[best, :-1]


class BlindCritic(NamedTuple):
    right: np.ndarray  # (runs, episodes): the probability of going right
    grid: np.ndarray  # probabilities of going right
    # At each of those, an episode's expected change to the logit of "right", for a step size of 1.
    gradient: np.ndarray
    blind: np.ndarray  # one value for all states, λ = 0
    blind_baseline: np.ndarray  # the same critic, λ = 1
    sighted: np.ndarray  # the true value of each state, λ = 0


def blind_critic(
    train: Answer, episodes: int, actor_step: float, critic_step: float, runs: int, seed: int = 0
) -> BlindCritic:
    corridor, grid = short_corridor(), np.linspace(0.3, 0.9, 25)
    policies = _policies(train, corridor, runs, seed, episodes, actor_step, critic_step, gamma=1.0)
    pushes = np.transpose([_expected_pushes(corridor, right) for right in grid])
    return BlindCritic(policies[:, :, 0, RIGHT], grid, *pushes)


def _expected_pushes(corridor: TabularMDP, right: float) -> list[float]:
    """The last four fields of `BlindCritic`, at one probability of going right."""
    theta = np.log([[1 - right], [right]])
    sighted = true_values(corridor, theta, gamma=1)
    # An episode's TD errors add up to its return less the one weight, which so settles at J.
    blind = np.full(len(sighted), sighted[0])
    means = [
        exact.gradient(corridor, theta, gamma=1, horizon=math.inf),
        estimate_moments(corridor, theta, blind, gamma=1, lam=0).mean,
        estimate_moments(corridor, theta, blind, gamma=1, lam=1).mean,
        estimate_moments(corridor, theta, sighted, gamma=1, lam=0).mean,
    ]
    return [mean[RIGHT, 0] for mean in means]
