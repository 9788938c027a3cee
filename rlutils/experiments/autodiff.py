"""Notebook 11: autodiff against exact gradients, and the student's loop in three worlds."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlutils import exact
from rlutils.checks.autodiff import detached, gradients, repeatable
from rlutils.checks.modules import in_order_of_use
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.lockstep import checked
from rlutils.progress import progress
from rlutils.rollouts import Softmax, evaluate, rollout
from rlutils.worlds import short_corridor
from rlutils.worlds.fishing import HARBOUR, fishing_trip
from rlutils.worlds.tabular import TabularMDP

CARTPOLE = "CartPole-v1"
CHALLENGE_EPISODES, CHALLENGE_RUNS = 96, 12
SEAS = fishing_trip(), fishing_trip(near=0.9, far=0.1)
_RECORD = ("observations", "actions", "rewards")

Batch = tuple[Tensor, Tensor, Tensor]
"""Observations, actions and advantages."""


class Comparison(NamedTuple):
    reference: np.ndarray
    autodiff: np.ndarray


def trips_by_hand(log_probs_of: Answer, loss_of: Answer, seed: int = 0) -> Comparison:
    """For each trip and parameter: Σ G_t·score_t, and −T times the gradient of the loss."""
    theta, sea = np.random.default_rng(seed).normal(size=(2, 3)), fishing_trip()
    by_hand, automatic = [], []
    for trip in exact.trajectories(sea, theta):
        weights = torch.tensor(theta, dtype=torch.float32, requires_grad=True)
        returns = _tail_sums(trip.rewards)
        logits = _floats(sea.features[trip.states]) @ weights.T
        loss = loss_of(log_probs_of(logits, torch.tensor(trip.actions)), _floats(returns))
        by_hand.append(np.tensordot(returns, trip.scores, axes=1))
        automatic.append(-len(returns) * gradients([loss], [weights])[0])
    return Comparison(np.ravel(by_hand), np.ravel(automatic))


def every_trip(network: nn.Module) -> Iterator[tuple[float, Batch]]:
    """Each fishing trip's probability under this policy, and its steps with their G_t."""
    sea = fishing_trip()
    for trip in exact.trajectories(sea, _theta_of(network)):
        seen, returns = sea.features[trip.states], _tail_sums(trip.rewards)
        steps = _floats(seen, network), torch.tensor(trip.actions), _floats(returns, network)
        yield trip.probability, steps


def _theta_of(network: nn.Module) -> np.ndarray:
    """The linear policy that acts as the network does in the fishing trip's one-hot states."""
    return detached(network(torch.eye(3, dtype=_dtype(network)))).T.astype(float)


def against_exact_gradient(network: nn.Module) -> Comparison:
    """∇J by central differences of the exact J, and minus the network's own `.grad`."""
    slopes = [torch.zeros_like(p) if p.grad is None else p.grad for p in network.parameters()]
    weights, dtype = parameters_to_vector(network.parameters()).detach(), _dtype(network)

    def value_at(vector: Tensor) -> np.ndarray:
        vector_to_parameters(vector, network.parameters())
        return exact.value(fishing_trip(), _theta_of(network))

    nudges = 1e-5 * torch.eye(len(weights), dtype=torch.float64)
    differences = [(value_at(weights + u) - value_at(weights - u)) / 2e-5 for u in nudges]
    vector_to_parameters(weights.to(dtype), network.parameters())
    return Comparison(np.array(differences), -detached(parameters_to_vector(slopes)))


def entropy_curve(entropy_of: Answer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For two actions: the first one's logit, the entropy, and its slope by that logit."""
    leads, values, slopes = np.linspace(-8, 8, 41), [], []
    for lead in leads:
        logits = torch.tensor([[lead, 0.0]], dtype=torch.float32, requires_grad=True)
        entropy = entropy_of(logits)
        values.append(checked(entropy_of, detached(entropy), ()))
        slopes.append(gradients([entropy], [logits])[0][0, 0])
    return leads, np.array(values), np.array(slopes)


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
        played = rollout(CARTPOLE, policy, seed, episodes, record=[*_RECORD, "log_probs"])
        observations, actions = _floats(played.observations, network), torch.tensor(played.actions)
        _require_same_policy(network, observations[:8], actions[:8], played.log_probs[:8])
        self.returns += played.returns.tolist()
        # Every step pays 1, so G_t depends only on the number of steps that are left.
        left = np.repeat(played.lengths, played.lengths) - played.times
        returns = np.cumsum(gamma ** np.arange(left.max()))[left - 1]
        return observations, actions, _floats(returns, network)


def policy_of(network: nn.Module) -> Softmax:
    parameters = in_order_of_use(network, torch.zeros(1, 4, dtype=_dtype(network)))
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


class Runs(NamedTuple):
    returns: np.ndarray  # (runs, episodes)
    policies: list[Softmax]


def cartpole_runs(
    train: Callable[..., nn.Module],
    seeds: Iterable[int],
    budget: int | None = None,
    **settings: Any,
) -> Runs:
    """`train(world, **settings)` returns a network. Each run also has its own first weights."""
    worlds, policies = [CartPole(seed, budget) for seed in seeds], []
    for world in progress(worlds, "Training"):
        with repeatable(world.seed):
            policies.append(policy_of(train(world, **settings)))
    played = min(len(world.returns) for world in worlds)
    return Runs(np.array([world.returns[:played] for world in worlds]), policies)


def gymnasium_scores(runs: Runs, episodes: int = 5) -> np.ndarray:
    return np.array([evaluate(CARTPOLE, p, 10**6, episodes).returns.mean() for p in runs.policies])


def final_scores(runs: Runs, episodes: int = 20) -> np.ndarray:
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


class History(NamedTuple):
    """Before each update of each run."""

    values: np.ndarray  # (runs, updates): the exact J
    other: np.ndarray  # (runs, updates): the loss in the corridor, P(near) at sea


def corridor(
    train: Answer,
    *,
    fresh: bool,
    updates: int = 50,
    episodes: int = 16,
    runs: int = 12,
    seed: int = 0,
) -> History:
    """With `fresh` batches of `episodes`, or with one batch that is as large as all of those."""
    histories = [
        _corridor_run(train, rng, fresh, updates, episodes if fresh else episodes * updates)
        for rng in progress(np.random.default_rng(seed).spawn(runs), "Training")
    ]
    return History(*np.moveaxis(np.array(histories), 2, 0))


def _corridor_run(
    train: Answer, rng: np.random.Generator, fresh: bool, updates: int, episodes: int
) -> list[tuple[float, float]]:
    world, network = short_corridor(), _linear(np.array([[1.0], [-1.0]]))
    batches: list[Batch] = []
    history = []

    def play(network: nn.Module) -> Batch:
        theta = _weights(train, network, (2, 1))
        if fresh or not batches:
            batches.append(_corridor_batch(world, theta, rng.integers(2**63), episodes))
        _, actions, advantages = map(detached, batches[-1])
        log_policy = theta[:, 0] - np.logaddexp.reduce(theta[:, 0])
        loss = -np.mean(log_policy[actions] * advantages)
        # Within these limits an episode ends some day, whatever a wrong loop has done.
        value = exact.value(world, theta.clip(-10, 10), horizon=math.inf)
        history.append((float(value), loss))
        return batches[-1]

    train(network, torch.optim.Adam(network.parameters(), lr=0.06), play, updates, 0.0)
    return _one_for_each_update(train, history, updates)


def _corridor_batch(world: TabularMDP, theta: np.ndarray, seed: Any, episodes: int) -> Batch:
    played = rollout(world, Softmax(theta), seed, episodes, record=_RECORD)
    returns = played.times - np.repeat(played.lengths, played.lengths)  # Every step pays −1.
    advantages = returns - returns.mean()
    return _floats(played.observations), torch.tensor(played.actions), _floats(advantages)


def moving_shoals(
    train: Answer, beta: float, seeds: Sequence[int], updates: int = 280, trips: int = 8
) -> History:
    """The sea changes half way. One network holds all runs: each has three inputs of its own.

    Adam treats every weight by itself, whatever the scale of the loss, so the runs never meet.
    """
    runs = len(seeds)
    network = _linear(np.zeros((2, 3 * runs)))
    streams = np.array([np.random.default_rng(s).integers(2**63, size=updates) for s in seeds])
    first_inputs = np.repeat(3 * np.arange(runs), 2 * trips)
    history: list[np.ndarray] = []

    def play(network: nn.Module) -> Batch:
        update = min(len(history), updates - 1)
        sea = SEAS[2 * update >= updates]
        thetas = _weights(train, network, (2, 3 * runs)).reshape(2, runs, 3).transpose(1, 0, 2)
        played = rollout(sea, Softmax(thetas), streams[:, update], trips, record=_RECORD)
        near = exact.action_probabilities(sea, thetas)[:, HARBOUR, 0]
        history.append(np.array([exact.value(sea, thetas), near]))
        returns = _tail_sums(played.rewards.reshape(runs, trips, 2))
        advantages = (returns - returns.mean(axis=1, keepdims=True)).ravel()
        inputs = torch.eye(3 * runs)[first_inputs + played.observations.argmax(axis=1)]
        return inputs, torch.tensor(played.actions), _floats(advantages)

    train(network, torch.optim.Adam(network.parameters(), lr=0.1), play, updates, beta)
    return History(*np.transpose(_one_for_each_update(train, history, updates), (1, 2, 0)))


def best_value(sea: TabularMDP) -> float:
    certain = 40.0 * np.array(list(np.ndindex(2, 2, 2)))
    return float(exact.value(sea, np.stack([certain, 40 - certain], axis=1)).max())


def motor(draw_actions: Answer, runs: int = 20, steps: int = 150, seed: int = 0) -> np.ndarray:
    """μ and σ, (2, runs, steps), of Gaussians that are paid −(a − 2)² and learn by their scores."""
    rng, draws = np.random.default_rng(seed), 32
    mean, log_std = (torch.zeros(runs, 1, requires_grad=True) for _ in range(2))
    # With the usual `eps`, Adam would blow the rounding errors of a zero gradient up into steps.
    optimiser, path = torch.optim.Adam([mean, log_std], lr=0.03, eps=1e-3), []
    for _ in range(steps):
        path.append(detached(torch.stack([mean, log_std.exp()]))[..., 0])
        noise = _floats(rng.normal(size=(runs * draws, 1)))
        spread = (each.repeat_interleave(draws, dim=0) for each in (mean, log_std))
        actions, log_probs = draw_actions(*spread, noise)
        rewards = -((checked(draw_actions, detached(actions), noise.shape) - 2) ** 2)
        checked(draw_actions, detached(log_probs), (runs * draws,))
        if not getattr(log_probs, "requires_grad", False):
            raise CourseError("Your `log_probs` carry no gradient, so nothing can be learnt.")
        optimiser.zero_grad()
        (-log_probs).backward(torch.tensor(rewards[:, 0] / draws, dtype=log_probs.dtype))
        optimiser.step()
    return np.moveaxis(np.array(path), 0, -1)


def _one_for_each_update(train: Answer, history: list, updates: int) -> list:
    if len(history) != updates:
        raise CourseError(
            f"Your `{train.__name__}` called `play` {len(history)} times for {updates} updates."
        )
    return history


def _weights(train: Answer, network: nn.Module, shape: tuple[int, int]) -> np.ndarray:
    return checked(train, detached(network.weight), shape)


def _linear(theta: np.ndarray) -> nn.Module:
    layer = nn.Linear(theta.shape[1], theta.shape[0], bias=False)
    layer.weight.data = _floats(theta)
    return layer


def _tail_sums(rewards: np.ndarray) -> np.ndarray:
    return np.cumsum(rewards[..., ::-1], axis=-1)[..., ::-1]


def _dtype(network: nn.Module) -> torch.dtype:
    return next(network.parameters()).dtype


def _floats(array: np.ndarray, like: nn.Module | None = None) -> Tensor:
    dtype = torch.float32 if like is None else _dtype(like)
    return torch.tensor(np.ascontiguousarray(array), dtype=dtype)
