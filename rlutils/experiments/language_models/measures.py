"""Exact quantities, as sums over all stories."""

from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import rel_entr
from torch import Tensor

from rlutils.checks.autodiff import detached, gradients
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.language_models import language
from rlutils.experiments.language_models.storyteller import Storyteller, reference_log_probs
from rlutils.lockstep import checked, name_of

Checkpoints = dict[int, Tensor]
"""The policies (copies, prompts, stories) after some numbers of updates."""

REFERENCE = Storyteller().policy()[0].numpy()
BETAS = np.geomspace(8, 1 / 16, 29)


def divergence(policy: Any, other: Any) -> np.ndarray:
    """KL(policy ‖ other), along the last axis."""
    return rel_entr(np.asarray(policy, dtype=float), np.asarray(other, dtype=float)).sum(axis=-1)


def mean_under(policy: Any, values: Any) -> np.ndarray:
    return (np.asarray(policy) * np.asarray(values)).sum(axis=-1)


def as_policy(source: Answer, result: Any, shape: tuple[int, ...]) -> np.ndarray:
    policy = checked(source, detached(result), shape)
    if policy.min() < 0 or not np.allclose(policy.sum(axis=-1), 1, atol=1e-3):
        name = name_of(source)
        raise CourseError(f"Each row that your `{name}` returns must hold probabilities of sum 1.")
    return policy


def optima(optimal_policy: Answer, rewards: Tensor, betas: Any = BETAS) -> np.ndarray:
    """π* (betas, rows, stories) for each row of rewards. All prompts share one reference."""
    reference = reference_log_probs()[:1].repeat(len(rewards), 1)
    results = (optimal_policy(reference.clone(), rewards.clone(), float(beta)) for beta in betas)
    return np.array([as_policy(optimal_policy, each, tuple(rewards.shape)) for each in results])


class KLGradients(NamedTuple):
    """Exact gradients by each of the model's logits, for the first prompt."""

    of_loss: np.ndarray  # the mean over batches
    from_model: np.ndarray  # of KL(π ‖ π_ref)
    from_reference: np.ndarray  # of KL(π_ref ‖ π)


def expected_slopes(loss: Answer, rng: np.random.Generator) -> KLGradients:
    """At a model some way from the reference.

    `loss(log_probs, ref_log_probs)` is a mean over stories, so a single call on all of them tells
    what each would contribute to a batch.
    """
    model = Storyteller()
    with torch.no_grad():
        model.table += torch.from_numpy(rng.normal(0, 0.8, model.table.shape))
    log_probs, ref_log_probs = model.log_policy()[0, 0], reference_log_probs()[0]
    probs, log_ratios = log_probs.exp(), log_probs - ref_log_probs

    leaf = log_probs.detach().float().requires_grad_()
    (slopes,) = gradients([loss(leaf.clone(), ref_log_probs.clone())], [leaf])
    each_story = torch.from_numpy(checked(loss, slopes, slopes.shape) * len(slopes))

    def gradient(total: Tensor) -> np.ndarray:
        (by_table,) = torch.autograd.grad(total, model.table, retain_graph=True)
        return by_table[0, 0].numpy()[language.ALLOWED]

    return KLGradients(
        of_loss=gradient((probs.detach() * each_story * log_probs).sum()),
        from_model=gradient((probs * log_ratios).sum()),
        from_reference=gradient(-(ref_log_probs.exp() * log_ratios).sum()),
    )
