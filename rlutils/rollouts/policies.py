"""Policies, as parameters. They hold no behaviour: acting happens inside the rollout."""

from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlutils.errors import CourseError
from rlutils.rollouts.spaces import Hidden, Spaces

SOFTMAX, GREEDY, GAUSSIAN, DETERMINISTIC = range(4)
MIN_VARIANCE = 1e-8
Activation = Literal["tanh", "relu"]


class Actor(NamedTuple):
    """B policies in the one form that kernels read."""

    kind: int
    relu: int  # 1, or 0 for tanh
    widths: np.ndarray  # of every layer, from d to A
    weights: np.ndarray  # (B, n): each theta, flattened; a network's matrices are transposed
    shift: np.ndarray  # (B, d): the input is (observation - shift) * scale
    scale: np.ndarray  # (B, d)
    std: np.ndarray  # (B, A)


@dataclass(frozen=True, eq=False)
class Policy:
    """One policy or a batch of B, whose A outputs are `theta @ observation`.

    theta: (A, d), or (B, A, d) for a batch. There is no bias term.
    mean, var: (d,) or (B, d). If given, the policy sees (observation - mean) / √var, and 0 for
        a coordinate whose variance is under 1e-8.
    hidden: the widths of a network's hidden layers, such as (64, 64). `theta` is then (n,) or
        (B, n), and holds W₁ (H₁, d), b₁ (H₁,), W₂, b₂, … in that order; see `parameter_shape`.
    activation: "tanh" or "relu". Only `hidden=H`, which is one tanh layer, may leave it out.
    """

    kind: ClassVar[int]

    theta: ArrayLike
    _: KW_ONLY
    mean: ArrayLike | None = None
    var: ArrayLike | None = None
    hidden: Hidden = 0
    activation: Activation | None = None


class Softmax(Policy):
    """Discrete actions, drawn with the outputs as logits."""

    kind = SOFTMAX


class Greedy(Policy):
    """The discrete action with the largest output; the first of them in a tie."""

    kind = GREEDY


@dataclass(frozen=True, eq=False)
class Gaussian(Policy):
    """Continuous actions, drawn around the outputs. `log_std` is a number, (A,) or (B, A)."""

    kind = GAUSSIAN

    log_std: ArrayLike = 0.0


class Deterministic(Policy):
    """Continuous actions: the outputs themselves."""

    kind = DETERMINISTIC


def pack(policy: Policy, spaces: Spaces) -> tuple[Actor, tuple[int, ...]]:
    """Check that a policy fits its world. Return it packed, and its batch shape: () or (B,)."""
    if not isinstance(policy, (Softmax, Greedy) if spaces.discrete else (Gaussian, Deterministic)):
        wanted = (
            "Softmax(theta) or Greedy" if spaces.discrete else "Gaussian(theta) or Deterministic"
        )
        raise CourseError(
            f"This world's actions are {'discrete' if spaces.discrete else 'continuous'}, so its "
            f"policy is {wanted}(theta), not {type(policy).__name__}."
        )
    theta = finite_array("theta", policy.theta)
    widths, shape = spaces.widths(policy.hidden), spaces.parameter_shape(policy.hidden)
    _check_activation(policy, is_network=len(widths) > 2)
    batch = theta.shape[: -len(shape)]
    if theta.shape[-len(shape) :] != shape or len(batch) > 1 or theta.size == 0:
        raise CourseError(
            f"`theta` has shape {theta.shape}. This world has {spaces.actions} policy outputs and "
            f"{spaces.observations} observations, so it must be {shape}, or a stack of those."
        )
    size = batch[0] if batch else 1
    shift, scale = _normalisation(policy, (size, spaces.observations))
    std = np.zeros((size, spaces.actions))
    if isinstance(policy, Gaussian):
        std = np.exp(_per_policy("log_std", policy.log_std, std.shape))
    weights, relu = theta.reshape(size, -1), int(policy.activation == "relu")
    if len(widths) > 2:
        _transpose_matrices(weights, widths)
    return Actor(policy.kind, relu, np.array(widths, np.int64), weights, shift, scale, std), batch


def _check_activation(policy: Policy, is_network: bool) -> None:
    is_given = policy.activation is not None
    if is_given and not is_network:
        raise CourseError("A linear policy has no `activation`: give `hidden` too, or neither.")
    # Only `hidden=H` has a default.
    if is_network and (is_given or isinstance(policy.hidden, tuple | list)):
        check_activation(policy.activation)


def check_activation(activation: object) -> None:
    if activation not in ("tanh", "relu"):
        raise CourseError(f'A network needs activation="tanh" or "relu", not {activation!r}.')


def _transpose_matrices(weights: np.ndarray, widths: tuple[int, ...]) -> None:
    """In place. The weights from one input then lie side by side, as vector instructions want."""
    first = 0
    for fan, width in pairwise(widths):
        matrices = weights[:, first : first + fan * width]
        matrices[:] = matrices.reshape(-1, width, fan).mT.reshape(matrices.shape)
        first += (fan + 1) * width


def _normalisation(policy: Policy, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    if policy.mean is None and policy.var is None:
        return np.zeros(shape), np.ones(shape)
    if policy.mean is None or policy.var is None:
        raise CourseError("To normalise observations, give the policy both `mean` and `var`.")
    var = _per_policy("var", policy.var, shape)
    scale = 1 / np.sqrt(np.where(var < MIN_VARIANCE, np.inf, var))
    return _per_policy("mean", policy.mean, shape), scale


def _per_policy(name: str, values: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    given, filled = finite_array(name, values), np.empty(shape)
    try:
        filled[:] = given
    except ValueError:
        raise CourseError(
            f"`{name}` has shape {given.shape}, but must be {shape[1:]} or {shape}."
        ) from None
    return filled


def finite_array(name: str, values: ArrayLike) -> np.ndarray:
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError):
        raise CourseError(f"The policy's `{name}` must be an array of numbers.") from None
    if not np.isfinite(array).all():
        raise CourseError(f"The policy's `{name}` holds NaN or infinity.")
    return array
