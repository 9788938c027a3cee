"""The bug hunt: a Gaussian policy learns which force a motor should give."""

import numpy as np
import torch

from rlutils.checks.autodiff import detached
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.autodiff.batches import floats
from rlutils.lockstep import checked


def motor(draw_actions: Answer, runs: int = 20, steps: int = 150, seed: int = 0) -> np.ndarray:
    """μ and σ, (2, runs, steps), of Gaussians that are paid −(a − 2)² and learn by their scores."""
    rng, draws = np.random.default_rng(seed), 32
    mean, log_std = (torch.zeros(runs, 1, requires_grad=True) for _ in range(2))
    # With the usual `eps`, Adam would blow the rounding errors of a zero gradient up into steps.
    optimiser, path = torch.optim.Adam([mean, log_std], lr=0.03, eps=1e-3), []
    for _ in range(steps):
        path.append(detached(torch.stack([mean, log_std.exp()]))[..., 0])
        noise = floats(rng.normal(size=(runs * draws, 1)))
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
