"""Actions for many runs at once."""

import numpy as np


def draw_actions(probs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One action for each row, from the same random number as `rng.choice` would use."""
    return (probs.cumsum(axis=1)[:, :-1] <= rng.random((len(probs), 1))).sum(axis=1)
