"""Scoring PPO's agents on CartPole and Pendulum."""

from dataclasses import fields
from functools import wraps
from typing import Any

import numpy as np
from torch import Tensor

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.ppo import History, Settings, train
from rlutils.ppo.stacks import Stack
from rlutils.rollouts import Rollouts, rollout

FRESH_SEED = 1300
CHALLENGE_SEEDS = range(1301, 1306)
CHALLENGE: dict[str, Any] = {"world": "Pendulum-v1", "total_steps": 10_240}


def ignoring_clip(surrogate_loss: Answer) -> Answer:
    """The same loss, with the arguments of `ppo_clip_loss`."""

    @wraps(surrogate_loss)
    def loss(log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float) -> Tensor:
        return surrogate_loss(log_probs, old_log_probs, advantages)

    return loss


def fresh_episodes(agents: Stack, episodes: int, record: tuple[str, ...] = ()) -> Rollouts:
    """All agents meet the same starting states, and still draw their actions at random."""
    seeds = [FRESH_SEED] * len(agents.parameters)
    return rollout(agents.world, agents.acting(), seeds, episodes, record=record)


def final_returns(agents: Stack, episodes: int = 20) -> np.ndarray:
    """(runs,): each agent's mean return."""
    return fresh_episodes(agents, episodes).returns.mean(axis=1)


def pendulum_challenge(loss: Answer, **choices: Any) -> History:
    """`choices` are any of `Settings`, bar the world and the budget."""
    allowed = [field.name for field in fields(Settings) if field.name not in CHALLENGE]
    if refused := sorted(choices.keys() - allowed):
        raise CourseError(f"You cannot set `{refused[0]}` here. Choose from: {', '.join(allowed)}.")
    return train(loss, Settings(**CHALLENGE, **choices), CHALLENGE_SEEDS)
