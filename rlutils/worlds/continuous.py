"""What our continuous worlds share: the whole state is observed, and the dynamics are compiled."""

import sys
from functools import cache
from typing import Any

import gymnasium
import numpy as np

from rlutils.errors import CourseError
from rlutils.worlds.compiling import inlined, kernel, short_loops


@inlined
def observe_state(tables: tuple, state: np.ndarray, observation: np.ndarray) -> None:
    short_loops()
    for i in range(len(state)):
        observation[i] = state[i]


@cache
def _callable_from_python(world: Any) -> tuple[Any, Any]:
    def reset(state: np.ndarray, key: int) -> None:
        world.reset((), state, key)

    def step(state: np.ndarray, action: np.ndarray, key: int, t: int) -> tuple[float, bool]:
        return world.step((), state, action, key, t)

    return kernel(reset, world), kernel(step, world)


class CompiledEnv(gymnasium.Env):
    """Gymnasium's interface over the `reset` and `step` that the rollout kernel also runs."""

    def __init__(
        self,
        module_name: str,
        observation_space: gymnasium.spaces.Box,
        action_space: gymnasium.spaces.Box,
    ) -> None:
        self._reset, self._step = _callable_from_python(sys.modules[module_name])
        self.observation_space, self.action_space = observation_space, action_space
        self.state = np.zeros(observation_space.shape)
        self._key = self._t = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._key, self._t = int(self.np_random.integers(2**63)), 0
        self._reset(self.state, self._key)
        return self.state.copy(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        action = np.array(action, dtype=float)
        if action.shape != self.action_space.shape or not np.isfinite(action).all():
            raise CourseError(
                f"An action is a finite array of shape {self.action_space.shape}, not {action}."
            )
        reward, terminated = self._step(self.state, action, self._key, self._t)
        self._t += 1
        return self.state.copy(), reward, terminated, False, {}
