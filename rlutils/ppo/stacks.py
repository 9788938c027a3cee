"""Many agents in one array: their policies, their critics, and how likely their actions are."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlutils.ppo.networks import Networks
from rlutils.rollouts import Gaussian, Softmax
from rlutils.rollouts.spaces import parameter_count, spaces_of

LOG_SQRT_2PI = math.log(2 * math.pi) / 2


class Likelihood(NamedTuple):
    log_probs: np.ndarray  # (runs, steps)
    backward: Callable[[np.ndarray, float, "Stack"], None]
    """Given a loss's slopes by each log-probability and by each entropy, fill in a gradient."""


class Stack:
    """A row of `parameters` holds one agent's log σ, if it has any, its policy and its critic.

    They start as zeros, and the other attributes are views of them, so a stack can hold a gradient.
    """

    def __init__(self, world: str, hidden: Sequence[int], runs: int) -> None:
        spaces = spaces_of(world)
        self.world, self.hidden, self.discrete = world, tuple(hidden), spaces.discrete
        policy, critic = ((spaces.observations, *hidden, last) for last in (spaces.actions, 1))
        policy_at = 0 if spaces.discrete else spaces.actions
        critic_at = policy_at + parameter_count(policy)
        self.parameters = np.zeros((runs, critic_at + parameter_count(critic)), np.float32)
        self.log_std = self.parameters[:, :policy_at]
        self.policy = Networks(self.parameters[:, policy_at:critic_at], policy)
        self.critic = Networks(self.parameters[:, critic_at:], critic)

    def initialise(self, rngs: Sequence[np.random.Generator]) -> None:
        """Small last weights make the first policy nearly the same in every state."""
        self.policy.initialise(rngs, last_gain=0.01)
        self.critic.initialise(rngs, last_gain=1.0)

    def acting(self) -> Softmax | Gaussian:
        """The policies as they are now, for rollouts."""
        network: dict[str, Any] = {"hidden": self.hidden, "activation": "tanh"}
        if self.discrete:
            return Softmax(self.policy.flat.copy(), **network)
        return Gaussian(self.policy.flat.copy(), log_std=self.log_std.copy(), **network)

    def likelihood(self, observations: np.ndarray, actions: np.ndarray) -> Likelihood:
        of_outputs = self._categorical if self.discrete else self._gaussian
        return of_outputs(self.policy.forward(observations), actions)

    def _categorical(self, outputs: np.ndarray, actions: np.ndarray) -> Likelihood:
        # With actions on the first axis, the sums over them are sums of whole arrays.
        logits = outputs.transpose(2, 0, 1).copy()
        logits -= logits.max(axis=0)
        logits -= np.log(np.exp(logits).sum(axis=0))
        taken = np.equal.outer(np.arange(len(logits)), actions)

        def backward(by_log_prob: np.ndarray, by_entropy: float, gradient: Stack) -> None:
            probs = np.exp(logits)
            slopes = by_log_prob * (taken - probs)
            if by_entropy:
                slopes += by_entropy * probs * ((probs * logits).sum(axis=0) - logits)
            self.policy.backward(slopes.transpose(1, 2, 0), gradient.policy)

        return Likelihood((logits * taken).sum(axis=0), backward)

    def _gaussian(self, means: np.ndarray, actions: np.ndarray) -> Likelihood:
        log_std = self.log_std[:, None]
        inverse_std = np.exp(-log_std)
        z = (actions - means) * inverse_std

        def backward(by_log_prob: np.ndarray, by_entropy: float, gradient: Stack) -> None:
            weights = by_log_prob[..., None]
            gradient.log_std[:] = (weights * (z * z - 1) + by_entropy).sum(axis=1)
            self.policy.backward(weights * z * inverse_std, gradient.policy)

        return Likelihood(-(z * z / 2 + log_std + LOG_SQRT_2PI).sum(axis=-1), backward)
