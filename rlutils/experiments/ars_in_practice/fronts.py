"""Designs with two costs: their Pareto fronts, and what a scalarisation picks from one."""

from itertools import combinations, compress
from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.design import networks
from rlutils.design.problems import NETWORKS
from rlutils.design.search import RHO, call
from rlutils.experiments.ars_in_practice.searches import Searches, one_blas_thread

REFERENCE = np.log10([5000, 0.5])
LIMITS = np.array([16, 1000])  # The device's: pixels read, and parameters.


class Candidate(NamedTuple):
    """A network that has been trained."""

    settings: networks.Hyperparameters
    trained: networks.Trained

    @property
    def usage(self) -> np.ndarray:
        """What it uses of the `LIMITS`."""
        return np.array([self.settings.pixels, self.trained.size])


def _candidate(settings: networks.Hyperparameters, seed: int) -> Candidate:
    return Candidate(settings, networks.train(settings, seed))


def random_designs(seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The costs (40, 2) of random networks, and what each uses of the `LIMITS`."""
    designs = np.random.default_rng(seed).random((40, NETWORKS.dimensions))
    usage = [_candidate(networks.settings_of(design), seed).usage for design in designs]
    return np.array([NETWORKS.costs(design, seed) for design in designs]), np.array(usage)


class Front(NamedTuple):
    costs: np.ndarray
    mask: np.ndarray
    area: float


@one_blas_thread
def random_networks(pareto_mask: Answer, hypervolume: Answer, seed: int = 0) -> Front:
    costs, _ = random_designs(seed)
    mask = call(pareto_mask, (len(costs),), costs).astype(bool)
    return Front(costs, mask, float(call(hypervolume, (), costs, REFERENCE)))


class Offer(NamedTuple):
    costs: np.ndarray
    fits: np.ndarray
    offered: np.ndarray


def within_limits(feasible_front: Answer, pareto_mask: Answer, seed: int = 0) -> Offer:
    """What `feasible_front` offers of the random networks."""
    costs, usage = random_designs(seed)
    dominates = np.zeros((len(costs), len(costs)), dtype=bool)
    for i, j in combinations(range(len(costs)), 2):
        dominates[j, i], dominates[i, j] = call(pareto_mask, (2,), costs[[i, j]]) == 0
    offered = call(feasible_front, (len(costs),), dominates, usage, LIMITS).astype(bool)
    return Offer(costs, np.all(usage <= LIMITS, axis=1), offered)


class ScalarisedPicks(NamedTuple):
    costs: np.ndarray  # (n, 2)
    weights: np.ndarray  # (K,): of the first cost
    chosen: dict[str, np.ndarray]  # (K,): the index of the best design


def bulging_front(chebyshev: Answer) -> ScalarisedPicks:
    """What each scalarisation picks from a quarter of the unit circle."""
    angles = np.linspace(0, np.pi / 2, 15)
    costs, firsts = np.column_stack([np.sin(angles), np.cos(angles)]), np.linspace(0, 1, 41)
    weights = np.column_stack([firsts, 1 - firsts])
    chosen = {"weighted sum": (weights @ costs.T).argmin(axis=1)}
    for rho in (0, RHO):
        values = [call(chebyshev, (len(costs),), costs, each, rho) for each in weights]
        chosen[f"Chebyshev, ρ = {rho:g}"] = np.argmin(values, axis=1)
    return ScalarisedPicks(costs, firsts, chosen)


def hypervolumes(hypervolume: Answer, runs: Searches) -> dict[str, np.ndarray]:
    """For each method, (seeds, budget): the hypervolume of the designs evaluated so far."""

    def curve(costs: np.ndarray) -> list[np.ndarray]:
        return [call(hypervolume, (), costs[: n + 1], REFERENCE) for n in range(len(costs))]

    return {
        method: np.array([curve(each.costs) for each in results.values()])
        for method, results in runs.items()
    }


class Pool(NamedTuple):
    """Every network that was trained, by any method, and three fronts, each smallest first."""

    everything: list[Candidate]
    front: list[Candidate]
    feasible_front: list[Candidate]
    front_on_test_images: list[Candidate]


def best_networks(pareto_mask: Answer, runs: Searches) -> Pool:
    tried = dict.fromkeys(
        (networks.settings_of(design), seed)
        for results in runs.values()
        for seed, result in results.items()
        for design in result.designs
    )
    # Each is remembered from its search, and is not trained again.
    everything = [_candidate(settings, seed) for settings, seed in tried]
    feasible = [each for each in everything if np.all(each.usage <= LIMITS)]
    return Pool(
        everything,
        front=_front(pareto_mask, everything, "validation_error"),
        feasible_front=_front(pareto_mask, feasible, "validation_error"),
        front_on_test_images=_front(pareto_mask, everything, "test_error"),
    )


def _front(pareto_mask: Answer, rivals: list[Candidate], error: str) -> list[Candidate]:
    """Those that no rival beats in both size and this kind of error, smallest first."""

    def costs(candidate: Candidate) -> tuple[int, float]:
        return candidate.trained.size, getattr(candidate.trained, error)

    rivals, best = sorted(rivals, key=costs), []
    # A few at a time, since an answer may compare every pair in a loop.
    for first in range(0, len(rivals), 50):
        best += rivals[first : first + 50]
        mask = call(pareto_mask, (len(best),), np.array([costs(each) for each in best]))
        best = list(compress(best, mask))
    return best
