"""The student's networks on CartPole, played in the compiled simulator."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from rlutils.checks.autodiff import detached, repeatable
from rlutils.checks.modules import in_order_of_use
from rlutils.errors import CourseError
from rlutils.experiments.autodiff.batches import BATCH_RECORD, Batch, dtype_of, floats
from rlutils.progress import progress
from rlutils.rollouts import Softmax, evaluate, rollout

CARTPOLE = "CartPole-v1"
CHALLENGE_EPISODES, CHALLENGE_RUNS = 96, 12


class CartPole:
    """Plays networks in the compiled simulator, and keeps every episode's return."""

    def __init__(self, seed: int, budget: int | None = None) -> None:
        self.seed, self.budget = seed, budget
        self.returns: list[float] = []
        self._rng = np.random.default_rng(seed)

    def play(self, network: nn.Module, episodes: int, gamma: float = 1.0) -> Batch:
        """Observations (T, 4), actions (T,) and rewards-to-go (T,), the episodes end to end."""
        if self.budget is not None and len(self.returns) + episodes > self.budget:
            raise CourseError(f"That is more than the {self.budget} episodes that you may play.")
        policy, seed = policy_of(network), self._rng.integers(2**63)
        played = rollout(CARTPOLE, policy, seed, episodes, record=[*BATCH_RECORD, "log_probs"])
        observations, actions = floats(played.observations, network), torch.tensor(played.actions)
        _require_same_policy(network, observations[:8], actions[:8], played.log_probs[:8])
        self.returns += played.returns.tolist()
        # Every step pays 1, so G_t depends only on the number of steps that are left.
        left = np.repeat(played.lengths, played.lengths) - played.times
        returns = np.cumsum(gamma ** np.arange(left.max()))[left - 1]
        return observations, actions, floats(returns, network)


def policy_of(network: nn.Module) -> Softmax:
    parameters = in_order_of_use(network, torch.zeros(1, 4, dtype=dtype_of(network)))
    hidden = tuple(len(each) for each in parameters if each.ndim == 2)[:-1]
    if not hidden:
        raise CourseError("The simulator plays networks with at least one hidden layer.")
    has_relu = any(isinstance(layer, nn.ReLU) for layer in network.modules())
    theta = detached(parameters_to_vector(parameters))
    if not np.isfinite(theta).all():
        raise CourseError("The network's weights hold NaN or infinity. Is the step size too large?")
    return Softmax(theta, hidden=hidden, activation="relu" if has_relu else "tanh")


def _require_same_policy(network: nn.Module, seen: Tensor, taken: Tensor, theirs: Any) -> None:
    logits = detached(network(seen))
    own = logits[np.arange(len(taken)), taken.numpy()] - np.logaddexp.reduce(logits, axis=1)
    if not np.allclose(own, theirs, atol=1e-3 * (1 + np.abs(logits).max())):
        raise CourseError("The simulator plays only linear layers with tanh or ReLU between them.")


def first_episode(network: nn.Module, seed: int = 0) -> np.ndarray:
    return rollout(CARTPOLE, policy_of(network), seed, record="observations").observations


class TrainedPolicies(NamedTuple):
    returns: np.ndarray  # (runs, episodes)
    policies: list[Softmax]


def cartpole_runs(
    train: Callable[..., nn.Module],
    seeds: Iterable[int],
    budget: int | None = None,
    **settings: Any,
) -> TrainedPolicies:
    """`train(world, **settings)` returns a network. Each run also has its own first weights."""
    worlds, policies = [CartPole(seed, budget) for seed in seeds], []
    for world in progress(worlds, "Training"):
        with repeatable(world.seed):
            policies.append(policy_of(train(world, **settings)))
    played = min(len(world.returns) for world in worlds)
    return TrainedPolicies(np.array([world.returns[:played] for world in worlds]), policies)


def gymnasium_scores(runs: TrainedPolicies, episodes: int = 5) -> np.ndarray:
    return np.array([evaluate(CARTPOLE, p, 10**6, episodes).returns.mean() for p in runs.policies])


def final_scores(runs: TrainedPolicies, episodes: int = 20) -> np.ndarray:
    return np.array([rollout(CARTPOLE, p, 10**6, episodes).returns.mean() for p in runs.policies])


def optimiser_sweep(
    train: Callable[..., nn.Module], step_sizes: Mapping[Any, Sequence[float]], seeds: Sequence[int]
) -> dict[str, dict[float, np.ndarray]]:
    """The final scores of each kind of optimiser at each of its step sizes."""
    return {
        kind.__name__: {
            size: final_scores(cartpole_runs(train, seeds, kind=kind, step_size=size))
            for size in progress(sizes, kind.__name__)
        }
        for kind, sizes in step_sizes.items()
    }


def challenge_score(entry: Callable[[CartPole], nn.Module], first_seed: int = 7000) -> float:
    seeds = range(first_seed, first_seed + CHALLENGE_RUNS)
    return float(final_scores(cartpole_runs(entry, seeds, CHALLENGE_EPISODES)).mean())
