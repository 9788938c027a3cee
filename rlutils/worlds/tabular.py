"""A small Markov decision process as data, and the Gymnasium environment that plays one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from rlutils.errors import CourseError, whole_number

# Probabilities that sum to within this of 1 leave no chance of ending.
ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class TabularMDP:
    """A world with S states and A actions.

    start: (S,), the distribution of the first state.
    transitions: (S, A, S). Probability missing from a row ends the episode.
    rewards: (S, A), paid for the action, also on the last step.
    features: (S, d), what the agent observes. States with equal rows are aliased;
        `np.eye(S)` makes every state visible.
    horizon: the step after which an episode is truncated.

    The arrays are read-only copies: make a variant with `dataclasses.replace`.
    """

    start: np.ndarray
    transitions: np.ndarray
    rewards: np.ndarray
    features: np.ndarray
    horizon: int

    def __post_init__(self) -> None:
        for name in ("start", "transitions", "rewards", "features"):
            table = np.array(getattr(self, name), dtype=float, order="C")
            if not np.isfinite(table).all():
                raise CourseError(f"The MDP's `{name}` holds NaN or infinity.")
            table.flags.writeable = False
            object.__setattr__(self, name, table)
        self._check_shapes()
        if self.start.min() < 0 or abs(self.start.sum() - 1) > ROUNDING:
            raise CourseError("The MDP's `start` must hold probabilities that sum to 1.")
        if self.transitions.min() < 0 or self.transitions.sum(axis=2).max() > 1 + ROUNDING:
            raise CourseError(
                "Each `transitions[s, a]` must hold probabilities that sum to at most 1."
            )
        whole_number("horizon", self.horizon, least=1)

    def _check_shapes(self) -> None:
        shapes = self.start.shape, self.transitions.shape, self.rewards.shape, self.features.shape
        if self.rewards.ndim == self.features.ndim == 2 and self.rewards.size:
            n, actions = self.rewards.shape
            if shapes == ((n,), (n, actions, n), (n, actions), (n, self.features.shape[1])):
                return
        raise CourseError(
            "An MDP needs start (S,), transitions (S, A, S), rewards (S, A) and features (S, d), "
            f"but their shapes are {', '.join(map(str, shapes))}."
        )

    @cached_property
    def cumulative(self) -> tuple[np.ndarray, np.ndarray]:
        """Running sums of `start` and `transitions`. A uniform draw past the last one ends."""
        start, transitions = self.start.cumsum(), self.transitions.cumsum(axis=2)
        for sums in (start, transitions):
            sums[sums > 1 - ROUNDING] = 1
        return start, transitions

    @cached_property
    def observations(self) -> np.ndarray:
        """(S + 1, d): the features, and then the zeros that are seen once an episode terminates."""
        return np.vstack([self.features, np.zeros(self.features.shape[1])])


class TabularEnv(gymnasium.Env):
    """A `TabularMDP` behind Gymnasium's interface.

    `info["state"]` is the true state. When the episode terminates it is S, and the observation
    is all zeros. As with any environment, truncation is the job of a `TimeLimit` wrapper.
    """

    def __init__(self, mdp: TabularMDP) -> None:
        self.mdp = mdp
        low, high = mdp.observations.min(), max(mdp.observations.max(), 1)
        self.observation_space = gymnasium.spaces.Box(low, high, mdp.features.shape[1:], np.float64)
        self.action_space = gymnasium.spaces.Discrete(mdp.rewards.shape[1])
        self.state = len(mdp.start)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self._enter(self.mdp.cumulative[0]), {"state": self.state}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        states, actions = self.mdp.rewards.shape
        if self.state == states:
            raise CourseError("The episode has ended: call `env.reset()` before `env.step`.")
        # Gymnasium's own test takes as long as the rest of the step.
        is_usual = isinstance(action, int | np.signedinteger) and 0 <= action < actions
        if not (is_usual or self.action_space.contains(action)):
            raise CourseError(f"An action is an integer from 0 to {actions - 1}, not {action!r}.")
        reward = float(self.mdp.rewards[self.state, int(action)])
        observation = self._enter(self.mdp.cumulative[1][self.state, int(action)])
        return observation, reward, self.state == states, False, {"state": self.state}

    def _enter(self, cumulative: np.ndarray) -> np.ndarray:
        self.state = int(cumulative.searchsorted(self.np_random.random(), side="right"))
        return self.mdp.observations[self.state].copy()
