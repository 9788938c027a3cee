"""What autodiff makes of the student's losses, beside gradients that are known exactly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from rlutils import exact
from rlutils.checks.autodiff import detached, gradients
from rlutils.checks.trials import Answer
from rlutils.experiments.autodiff.batches import Batch, dtype_of, floats, tail_sums
from rlutils.lockstep import checked
from rlutils.worlds.fishing import fishing_trip


class GradientPair(NamedTuple):
    reference: np.ndarray
    autodiff: np.ndarray


def trips_by_hand(log_probs_of: Answer, loss_of: Answer, seed: int = 0) -> GradientPair:
    """For each trip and parameter: Σ G_t·score_t, and −T times the gradient of the loss."""
    theta, sea = np.random.default_rng(seed).normal(size=(2, 3)), fishing_trip()
    by_hand, automatic = [], []
    for trip in exact.trajectories(sea, theta):
        weights = torch.tensor(theta, dtype=torch.float32, requires_grad=True)
        returns = tail_sums(trip.rewards)
        logits = floats(sea.features[trip.states]) @ weights.T
        loss = loss_of(log_probs_of(logits, torch.tensor(trip.actions)), floats(returns))
        by_hand.append(np.tensordot(returns, trip.scores, axes=1))
        automatic.append(-len(returns) * gradients([loss], [weights])[0])
    return GradientPair(np.ravel(by_hand), np.ravel(automatic))


def every_trip(network: nn.Module) -> Iterator[tuple[float, Batch]]:
    """Each fishing trip's probability under this policy, and its steps with their G_t."""
    sea = fishing_trip()
    for trip in exact.trajectories(sea, _theta_of(network)):
        seen, returns = sea.features[trip.states], tail_sums(trip.rewards)
        steps = floats(seen, network), torch.tensor(trip.actions), floats(returns, network)
        yield trip.probability, steps


def _theta_of(network: nn.Module) -> np.ndarray:
    """The linear policy that acts as the network does in the fishing trip's one-hot states."""
    return detached(network(torch.eye(3, dtype=dtype_of(network)))).T.astype(float)


def against_exact_gradient(network: nn.Module) -> GradientPair:
    """∇J by central differences of the exact J, and minus the network's own `.grad`."""
    slopes = [torch.zeros_like(p) if p.grad is None else p.grad for p in network.parameters()]
    weights, dtype = parameters_to_vector(network.parameters()).detach(), dtype_of(network)

    def value_at(vector: Tensor) -> np.ndarray:
        vector_to_parameters(vector, network.parameters())
        return exact.value(fishing_trip(), _theta_of(network))

    nudges = 1e-5 * torch.eye(len(weights), dtype=torch.float64)
    differences = [(value_at(weights + u) - value_at(weights - u)) / 2e-5 for u in nudges]
    vector_to_parameters(weights.to(dtype), network.parameters())
    return GradientPair(np.array(differences), -detached(parameters_to_vector(slopes)))


def entropy_curve(entropy_of: Answer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For two actions: the first one's logit, the entropy, and its slope by that logit."""
    leads, values, slopes = np.linspace(-8, 8, 41), [], []
    for lead in leads:
        logits = torch.tensor([[lead, 0.0]], dtype=torch.float32, requires_grad=True)
        entropy = entropy_of(logits)
        values.append(checked(entropy_of, detached(entropy), ()))
        slopes.append(gradients([entropy], [logits])[0][0, 0])
    return leads, np.array(values), np.array(slopes)
