"""What a world asks of a policy: how much it observes, and how it acts."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete, flatdim

from rlutils.errors import CourseError
from rlutils.worlds.tabular import TabularMDP

World = str | TabularMDP
# The width of one hidden layer, or of each of several. 0 and () mean none.
Hidden = int | Sequence[int]


class Spaces(NamedTuple):
    observations: int  # d, after flattening; a discrete observation is one-hot
    actions: int  # A: the number of choices, or of an action's coordinates
    discrete: bool
    horizon: int | None

    @property
    def action_width(self) -> int:
        """How many numbers hold one action."""
        return 1 if self.discrete else self.actions

    def widths(self, hidden: Hidden) -> tuple[int, ...]:
        """Of every layer, from the inputs to the outputs."""
        return self.observations, *hidden_widths(hidden), self.actions

    def parameter_shape(self, hidden: Hidden) -> tuple[int, ...]:
        widths = self.widths(hidden)
        if len(widths) == 2:
            return self.actions, self.observations
        return (parameter_count(widths),)


def parameter_count(widths: Sequence[int]) -> int:
    """Of the weights and biases of a network whose layers have these widths, inputs first."""
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def hidden_widths(hidden: Hidden) -> tuple[int, ...]:
    if isinstance(hidden, int | np.integer) and hidden >= 0:
        return (int(hidden),) if hidden else ()
    if isinstance(hidden, tuple | list) and all(
        isinstance(width, int | np.integer) and width > 0 for width in hidden
    ):
        return tuple(map(int, hidden))
    raise CourseError(f"`hidden` must be a width such as 8, or several: (64, 64), not {hidden!r}.")


def parameter_shape(world: World, hidden: Hidden = 0) -> tuple[int, ...]:
    """The shape of one policy's `theta`: (A, d), or (n,) with hidden layers."""
    return spaces_of(world).parameter_shape(hidden)


def spaces_of(world: World) -> Spaces:
    if isinstance(world, TabularMDP):
        return Spaces(world.features.shape[1], world.rewards.shape[1], True, int(world.horizon))
    if not isinstance(world, str):
        raise CourseError(
            'A world is a Gymnasium id such as "CartPole-v1", or a TabularMDP, '
            f"not a {type(world).__name__}."
        )
    return _registered_spaces(world)


@cache
def _registered_spaces(world: str) -> Spaces:
    try:
        horizon = gymnasium.spec(world).max_episode_steps
        env = gymnasium.make(world)
    except gymnasium.error.Error as error:
        raise CourseError(f"Gymnasium cannot make {world!r}: {error}") from error
    with env:
        actions, observations = env.action_space, env.observation_space
    if not isinstance(actions, Box | Discrete) or not observations.is_np_flattenable:
        raise CourseError(
            f"{world} observes {observations} and acts in {actions}. Rollouts need observations "
            "of a fixed size, and a Discrete or Box action space."
        )
    return Spaces(flatdim(observations), flatdim(actions), isinstance(actions, Discrete), horizon)
