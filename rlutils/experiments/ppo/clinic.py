"""Broken agents in tiny worlds whose values are known. An agent's networks are mere tables."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import entr, rel_entr
from torch import Tensor
from torch.distributions import Categorical

from rlutils.checks.autodiff import detached
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.ppo.losses import loss_and_slopes, slopes_of
from rlutils.ppo.training import explained_variance

STEPS, EPOCHS, CRITIC_EPOCHS = 8, 20, 2
POLICY_STEP, CRITIC_STEP, CLIP = 2.0, 0.3, 0.2


class TinyWorld(NamedTuple):
    """An episode is one step, from a state that is drawn uniformly."""

    payouts: np.ndarray  # (states, 2): each action's mean reward
    by_chance: bool = False  # whether a reward is 1 with that probability, and else 0


WORLDS = {
    "lamps": TinyWorld(np.array([[1.0, 1.0], [3.0, 3.0]])),
    "doors": TinyWorld(np.eye(2)),
    "coins": TinyWorld(np.array([[0.35, 0.65]]), by_chance=True),
}


class Parts(NamedTuple):
    """Pieces to put into an agent that is otherwise sound."""

    value_loss: Answer | None = None
    action_distribution: Answer | None = None
    reuse_batch: Answer | None = None


def _unmoored(current_log_probs: Callable[[], Tensor], improve: Answer, epochs: int) -> None:
    for log_probs in (current_log_probs() for _ in range(epochs)):
        improve(log_probs, log_probs.detach())


PATIENTS = {
    "X": Parts(action_distribution=lambda policy, x: Categorical(logits=policy(x).softmax(-1))),
    "Y": Parts(reuse_batch=_unmoored),
    "Z": Parts(value_loss=lambda critic, x, targets: (critic(x) - targets).square().mean()),
}


class Chart(NamedTuple):
    """One agent in one world. Each array is (runs, batches)."""

    last_value: np.ndarray  # the critic's value of the last state alone, after the update
    # The next three are means over the states.
    best_action: np.ndarray  # its probability after the update
    entropy: np.ndarray
    kl: np.ndarray
    explained_variance: np.ndarray


def examine(
    policy_loss: Answer, agents: dict[str, Parts], runs: int = 100, batches: int = 12, seed: int = 0
) -> dict[str, dict[str, Chart]]:
    """For each world, each agent's chart."""
    return {
        name: {
            label: _Agent(policy_loss, parts, world, runs).train(
                batches, np.random.default_rng(seed)
            )
            for label, parts in agents.items()
        }
        for name, world in WORLDS.items()
    }


class _Agent:
    """All runs share two tables, in which each has rows of its own. It sees a row, one-hot."""

    def __init__(self, policy_loss: Answer, parts: Parts, world: TinyWorld, runs: int) -> None:
        self.policy_loss, self.parts, self.world, self.runs = policy_loss, parts, world, runs
        self.states = len(world.payouts)
        self.one_hot = torch.eye(runs * self.states)
        self.logits = torch.zeros(runs * self.states, 2, requires_grad=True)
        self.values = torch.zeros(runs * self.states, 1, requires_grad=True)

    def train(self, batches: int, rng: np.random.Generator) -> Chart:
        readings, best = [], self.world.payouts.argmax(axis=1)
        for _ in range(batches):
            before = self._probs()
            states = rng.integers(self.states, size=(self.runs, STEPS))
            rows = states + self.states * np.arange(self.runs)[:, None]
            actions = (rng.random(rows.shape) < before.reshape(-1, 2)[rows, 1]).astype(int)
            rewards = self.world.payouts[states, actions]
            if self.world.by_chance:
                rewards = (rng.random(rows.shape) < rewards).astype(float)
            advantages = rewards - self._values().ravel()[rows]
            seen = torch.tensor(rows.ravel())
            self._update_policy(seen, torch.tensor(actions.ravel()), advantages.ravel())
            self._update_critic(seen, _tensor(rewards))
            after = self._probs()
            readings.append(
                Chart(
                    last_value=self._values()[:, -1],
                    best_action=after[:, np.arange(self.states), best].mean(axis=1),
                    entropy=entr(after).sum(axis=2).mean(axis=1),
                    kl=rel_entr(before, after.clip(min=1e-30)).sum(axis=2).mean(axis=1),
                    explained_variance=explained_variance(rewards, errors=advantages),
                )
            )
        return Chart(*np.transpose(readings, (1, 2, 0)))

    def _values(self) -> np.ndarray:
        return self.values.detach().numpy().reshape(self.runs, -1).copy()

    def _probs(self) -> np.ndarray:
        probs = self._distribution(torch.arange(len(self.logits))).probs
        return probs.detach().numpy().astype(float).reshape(self.runs, -1, 2)

    def _distribution(self, rows: Tensor) -> Categorical:
        if not self.parts.action_distribution:
            return Categorical(logits=self.logits[rows], validate_args=False)
        result = self.parts.action_distribution(lambda x: x @ self.logits, self.one_hot[rows])
        if not isinstance(result, Categorical) or result.param_shape != (len(rows), 2):
            raise CourseError("Your `action_distribution` must return one `Categorical` of T rows.")
        return result

    def _update_policy(self, rows: Tensor, actions: Tensor, advantages: np.ndarray) -> None:
        def current() -> Tensor:
            return self._distribution(rows).log_prob(actions)

        def improve(log_probs: Tensor, old_log_probs: Tensor) -> None:
            new, old = detached([log_probs, old_log_probs])
            _, slopes = loss_and_slopes(self.policy_loss, new, old, advantages, CLIP)
            culprit = self.parts.reuse_batch or self.parts.action_distribution or self.policy_loss
            self._descend(culprit, log_probs @ _tensor(slopes), self.logits, POLICY_STEP)

        if self.parts.reuse_batch:
            self.parts.reuse_batch(current, improve, EPOCHS)
        else:
            old_log_probs = current()
            for _ in range(EPOCHS):
                improve(current(), old_log_probs)

    def _update_critic(self, rows: Tensor, targets: Tensor) -> None:
        for _ in range(CRITIC_EPOCHS):
            if answer := self.parts.value_loss:
                loss = answer(lambda x: x @ self.values, self.one_hot[rows], targets)
                self._descend(answer, loss, self.values, CRITIC_STEP)
            else:
                errors = targets - self.values.detach()[rows, 0]
                self.values.detach()[:, 0].index_add_(0, rows, 2 * CRITIC_STEP / STEPS * errors)

    def _descend(self, answer: Answer, loss: Tensor, table: Tensor, step_size: float) -> None:
        # The loss is a mean over all runs' steps.
        step = step_size * self.runs * slopes_of(answer, loss, table)
        table.detach().sub_(torch.from_numpy(step))


def _tensor(array: np.ndarray) -> Tensor:
    return torch.tensor(array.ravel(), dtype=torch.float32)
