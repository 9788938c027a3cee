"""Everything that can be chosen about a PPO run."""

import math
from dataclasses import dataclass
from numbers import Real

from rlutils.errors import CourseError, whole_number

VALUE_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True)
class Settings:
    world: str
    total_steps: int  # rounded down to whole batches
    environments: int = 8
    steps: int = 32  # of each environment, in one batch
    epochs: int = 10
    minibatch_size: int = 256
    step_size: float = 1e-3
    clip: float = 0.2
    gamma: float = 0.98
    lam: float = 0.8
    entropy_weight: float = 0.0
    reward_scale: float = 1.0  # for learning; returns are reported as they were paid
    hidden: tuple[int, ...] = (64, 64)
    anneal: bool = False  # the step size and `clip` fall linearly to 0
    standardise: bool = True  # each batch's advantages
    max_norm: float = 0.5  # of the gradient; `math.inf` for none

    def __post_init__(self) -> None:
        for name in ("environments", "steps", "epochs", "minibatch_size"):
            whole_number(name, getattr(self, name), least=1)
        whole_number("environments * steps", self.batch_size, least=2)
        whole_number("total_steps", self.total_steps, least=self.batch_size)
        if not isinstance(self.hidden, tuple | list) or not self.hidden:
            raise CourseError(f"`hidden` lists layer widths, as in (32, 32), not {self.hidden!r}.")
        for width in self.hidden:
            whole_number("hidden", width, least=1)
        limits: dict[str, float] = {"step_size": 1, "gamma": 1, "lam": 1, "entropy_weight": 100}
        limits |= {"reward_scale": 1000, "clip": 1, "max_norm": math.inf}
        for name, most in limits.items():
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 <= float(value) <= most):
                raise CourseError(f"`{name}` must be a number from 0 to {most}, not {value!r}.")

    @property
    def batch_size(self) -> int:
        return self.environments * self.steps

    @property
    def iterations(self) -> int:
        return self.total_steps // self.batch_size


ZOO_CARTPOLE = Settings(world="CartPole-v1", total_steps=100_096, epochs=20, anneal=True)
"""RL Baselines3 Zoo's settings. Its 100,000 steps are rounded up to whole batches."""
