"""A CartPole policy of four weights, and its far less simple values."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.classic_control.cartpole import CartPoleVectorEnv
from numpy.polynomial.legendre import legvander2d
from numpy.typing import ArrayLike

from rlutils.checks.trials import Answer
from rlutils.lockstep import checked
from rlutils.rollouts import Greedy, evaluate


class Balance(NamedTuple):
    """A slice through CartPole's states, with the cart at rest in the middle."""

    angles: np.ndarray  # (n,)
    spins: np.ndarray  # (n,)
    actions: np.ndarray  # (n, n), by spin and angle
    values: np.ndarray  # (n, n)
    gaps: np.ndarray  # (n, n)
    returns: np.ndarray  # of 20 ordinary episodes


def cartpole(action_gaps: Answer, weights: ArrayLike, size: int = 60) -> Balance:
    """The rule "push right if weights · state > 0", and its values for γ = 0.99."""
    weights = np.asarray(weights, dtype=float)
    angles, spins = np.linspace(-0.2, 0.2, size), np.linspace(-3, 3, size)
    angle, spin = (grid.ravel() for grid in np.meshgrid(angles, spins))
    at_rest = np.zeros_like(angle)
    states = np.array([at_rest, at_rest, angle, spin])
    # Every state is played twice, once for each first action.
    env: Any = CartPoleVectorEnv(2 * size**2)
    env.reset(seed=0)
    env.state = np.tile(states, 2)
    action = np.repeat([0, 1], size**2)
    totals, standing = np.zeros(len(action)), np.ones(len(action), dtype=bool)
    for t in range(500):
        observations, _, fallen, _, _ = env.step(action)
        totals += 0.99**t * standing
        standing &= ~fallen
        action = (observations @ weights > 0).astype(int)
    q_values, chosen = totals.reshape(2, -1).T, (weights @ states > 0).astype(int)
    gaps = checked(action_gaps, action_gaps(q_values.copy()), chosen.shape)
    maps = np.reshape([chosen, q_values[np.arange(size**2), chosen], gaps], (3, size, size))
    actions, values, gaps = maps
    returns = evaluate("CartPole-v1", Greedy(np.outer([0, 1], weights)), 0, episodes=20).returns
    return Balance(angles, spins, actions, values, gaps, returns)


def polynomial_fits(balance: Balance) -> list[tuple[int, int, float]]:
    """Degree in each variable, number of weights, and RMS error of the best fit to the values."""
    x, y = np.meshgrid(*[np.linspace(-1, 1, len(balance.angles))] * 2)
    fits = []
    for degree in (1, 2, 4, 8, 16):
        design, values = legvander2d(x.ravel(), y.ravel(), [degree] * 2), balance.values.ravel()
        errors = design @ np.linalg.lstsq(design, values)[0] - values
        fits.append((degree, design.shape[1], float(np.sqrt(np.mean(errors**2)))))
    return fits
