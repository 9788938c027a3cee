"""From recorded steps to the tensors that the student's functions take."""

import numpy as np
import torch
from torch import Tensor, nn

BATCH_RECORD = ("observations", "actions", "rewards")

Batch = tuple[Tensor, Tensor, Tensor]
"""Observations, actions and advantages."""


def tail_sums(rewards: np.ndarray) -> np.ndarray:
    """The rewards-to-go at γ = 1, along the last axis."""
    return np.cumsum(rewards[..., ::-1], axis=-1)[..., ::-1]


def dtype_of(network: nn.Module) -> torch.dtype:
    return next(network.parameters()).dtype


def floats(array: np.ndarray, like: nn.Module | None = None) -> Tensor:
    """In the precision of the network `like`, or else float32."""
    dtype = torch.float32 if like is None else dtype_of(like)
    return torch.tensor(np.ascontiguousarray(array), dtype=dtype)
