"""Circling for ever against going to the end."""

from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.lockstep import stacked

GAMMAS = 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999, 0.9995, 0.9998, 0.9999


class Plans(NamedTuple):
    gammas: np.ndarray  # (P,)
    rewards: dict[str, np.ndarray]  # each plan's first rewards
    returns: dict[str, np.ndarray]  # each (P,)


def circle_or_end(looping_return: Answer, prize: float) -> Plans:
    """The returns of circling for ever and of going to the end, for many discount factors."""
    gammas = np.array(GAMMAS)
    plans = {"circle for ever": ([], [1.0]), "go to the end": ([1.0, 1.0, 1.0, prize], [0.0])}
    rewards, returns = {}, {}
    for name, (opening, loop) in plans.items():
        results = [looping_return(np.array(opening), np.array(loop), gamma) for gamma in gammas]
        returns[name] = stacked(looping_return, results, ())
        rewards[name] = np.concatenate([opening, np.resize(loop, 50_000 - len(opening))])
    return Plans(gammas, rewards, returns)
