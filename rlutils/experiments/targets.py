"""The known values that several notebooks hold their results against."""

import numpy as np

from rlutils import exact
from rlutils.worlds import TabularMDP

CARTPOLE_SOLVED = 475
"""The mean return at which Gymnasium counts CartPole-v1 as solved."""
CORRIDOR_BEST_RIGHT = 2 - np.sqrt(2)
"""The best probability of going right in the short corridor."""
CORRIDOR_BEST = -(6 + 4 * np.sqrt(2))
"""J at that probability."""


def corridor_return(right: np.ndarray | float) -> np.ndarray:
    """The short corridor's J with no time limit, for these probabilities of going right."""
    return np.divide(-2 * (2 - right), right * (1 - right))


def best_fishing_value(sea: TabularMDP) -> float:
    """The highest J of a fishing trip, by trying every choice of action in its three states."""
    one_hots = np.array([np.eye(2)[:, actions] for actions in np.ndindex(2, 2, 2)])
    # Logits this far apart make a softmax certain.
    return float(exact.value(sea, 50 * one_hots).max())
