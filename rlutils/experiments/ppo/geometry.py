"""How far a step moves a policy: KL, its parabola, and natural steps in a world of two rooms."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from rlutils import exact
from rlutils.checks.autodiff import as_tensors, detached, in_either_precision
from rlutils.checks.trials import Answer
from rlutils.lockstep import checked
from rlutils.worlds.tabular import TabularMDP

GAMMA = 0.95
ROOMS = TabularMDP(
    start=np.array([1.0, 0.0]),
    transitions=np.eye(2)[[[1, 0], [0, 1]]],
    rewards=np.array([[0, 1], [0, 2]]),
    features=np.eye(2),
    horizon=1000,
)
"""After Kakade (2001), with discounting. Action 0 changes rooms, and action 1 stays and is paid."""
ROOMS_START = np.array([0.8, 0.2])
"""The probabilities of staying, in the poor room and in the rich one."""
ROOMS_BEST = 2 * GAMMA / (1 - GAMMA)
DAMPING = 1e-8
# Beyond this, float32 cannot tell a probability from 1.
MAX_LOGIT = 12.0


def _call(answer: Answer, shape: tuple[int, ...], *arguments: Any) -> np.ndarray:
    result = in_either_precision(lambda dtype: answer(*as_tensors(list(arguments), dtype)))
    return checked(answer, detached(result), shape)


def _fisher(fisher_matrix: Answer, chances: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """In state s, action 1 has probability `chances[s]`, and its logit is `scales[s]` · θ[s]."""
    probs = np.column_stack([1 - chances, chances])
    scores = np.column_stack([-chances, 1 - chances])[..., None] * np.diag(scales)[:, None]
    return _call(fisher_matrix, (len(chances),) * 2, probs, scores)


class Parabolas(NamedTuple):
    steps: np.ndarray
    kl: dict[float, np.ndarray]  # for each old probability
    parabolas: dict[float, np.ndarray]


def parabolas(categorical_kl: Answer, fisher_matrix: Answer, starts: Sequence[float]) -> Parabolas:
    """Two actions, and steps in the logit of one of them."""
    steps, kl, bowls = np.linspace(-2, 2, 41), {}, {}
    for start in starts:
        old = np.array([[0.0, logit(start)]])
        moved = (old + np.array([0, step]) for step in steps)
        kl[start] = np.array([_call(categorical_kl, (), old, new) for new in moved])
        bowls[start] = _fisher(fisher_matrix, np.array([start]), np.ones(1)).item() * steps**2 / 2
    return Parabolas(steps, kl, bowls)


def rooms_return(staying: np.ndarray) -> np.ndarray:
    """The exact J, for probabilities of staying of shape (..., 2)."""
    return exact.value(ROOMS, _theta(logit(staying)), GAMMA, horizon=np.inf)


def _theta(logits: np.ndarray) -> np.ndarray:
    return np.stack([np.zeros_like(logits), logits], axis=-2)


class RoomsPath(NamedTuple):
    staying: np.ndarray  # (steps + 1, 2)
    returns: np.ndarray  # (steps + 1,)


def rooms(
    fisher_matrix: Answer,
    natural_step: Answer | None,
    unit: float,
    max_kl: float = 0.002,
    steps: int = 30,
    start: np.ndarray = ROOMS_START,
) -> RoomsPath:
    """Steps of equal KL on the exact gradient: natural ones, or else along the gradient itself.

    The logit of staying in the rich room is `unit` times its parameter.
    """
    scales, path = np.array([1.0, unit]), [logit(start)]
    for _ in range(steps):
        staying = expit(path[-1])
        gradient = scales * exact.gradient(ROOMS, _theta(path[-1]), GAMMA, horizon=np.inf)[1]
        leaving = GAMMA * (1 - staying)
        rich = leaving[0] / (1 - GAMMA + leaving.sum())  # its share of the discounted time
        # F is quadratic in the scores, so scaling a state's by a square root weights the state.
        fisher = _fisher(fisher_matrix, staying, scales * np.sqrt([2 * (1 - rich), 2 * rich]))
        if natural_step:
            step = _call(natural_step, (2,), gradient, fisher, max_kl, DAMPING)
        else:
            step = gradient * np.sqrt(2 * max_kl / (gradient @ fisher @ gradient))
        path.append((path[-1] + scales * step).clip(-MAX_LOGIT, MAX_LOGIT))
    return RoomsPath(expit(path), rooms_return(expit(path)))
