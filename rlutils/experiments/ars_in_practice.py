"""The experiments of notebook 10, which search for designs with the student's functions."""

from collections.abc import Callable, Iterable
from functools import wraps
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from rlutils.checks.trials import Answer
from rlutils.design import networks, problems
from rlutils.design.problems import HIDDEN_VALLEYS, NETWORKS, VALLEYS, Problem, valley_height
from rlutils.design.search import (
    ARS,
    METHODS,
    PAREGO,
    RHO,
    Answers,
    Search,
    Surrogate,
    call,
    compete,
    search,
)
from rlutils.errors import CourseError
from rlutils.progress import progress

REFERENCE = np.log10([5000, 0.5])
LIMITS = np.array([16, 1000])  # The device's: pixels read, and parameters.
CHALLENGE_SEEDS = range(5000, 5020)
GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 61)] * 2), axis=-1)
Runs = dict[str, dict[int, Search]]
"""By method, then by seed."""

# On matrices this small, BLAS threads spend their time waiting for each other.
_one_thread = threadpool_limits.wrap(1, "blas")


class Front(NamedTuple):
    costs: np.ndarray
    mask: np.ndarray
    area: float


def random_designs(seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The costs (40, 2) of random networks, and what each uses of the `LIMITS`."""
    designs = np.random.default_rng(seed).random((40, NETWORKS.dimensions))
    usage = [_usage(networks.settings_of(design), seed) for design in designs]
    return np.array([NETWORKS.costs(design, seed) for design in designs]), np.array(usage)


def _usage(settings: networks.Settings, seed: int) -> np.ndarray:
    return np.array([settings.pixels, networks.train(settings, seed).size])


@_one_thread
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


class Choices(NamedTuple):
    costs: np.ndarray  # (n, 2)
    weights: np.ndarray  # (K,): of the first cost
    chosen: dict[str, np.ndarray]  # (K,): the index of the best design


def bulging_front(chebyshev: Answer) -> Choices:
    """What each scalarisation picks from a quarter of the unit circle."""
    angles = np.linspace(0, np.pi / 2, 15)
    costs, firsts = np.column_stack([np.sin(angles), np.cos(angles)]), np.linspace(0, 1, 41)
    weights = np.column_stack([firsts, 1 - firsts])
    chosen = {"weighted sum": (weights @ costs.T).argmin(axis=1)}
    for rho in (0, RHO):
        values = [call(chebyshev, (len(costs),), costs, each, rho) for each in weights]
        chosen[f"Chebyshev, ρ = {rho:g}"] = np.argmin(values, axis=1)
    return Choices(costs, firsts, chosen)


class Belief(NamedTuple):
    x: np.ndarray
    truth: np.ndarray
    seen: np.ndarray  # indices into x
    mean: np.ndarray
    std: np.ndarray
    improvement: np.ndarray


def one_dimension(expected_improvement: Answer) -> dict[int, Belief]:
    """Search the line through the lowest valley, from four evaluations that miss it."""
    x = np.linspace(0, 1, 201)
    line = np.column_stack([x, np.full_like(x, problems.LOWEST_POINT[1] / problems.SIDE)])
    truth, seen, beliefs = valley_height(line), np.array([20, 80, 95, 190]), {}
    cautious = VALLEYS._replace(prior_std=np.ptp)
    while len(seen) <= 14:
        surrogate = Surrogate(cautious, line[seen], truth[seen], expected_improvement)
        mean, std = surrogate.process.predict(line)
        improvement = surrogate.promise(line)
        beliefs[len(seen)] = Belief(problems.SIDE * x, truth, seen, mean, std, improvement)
        seen = np.append(seen, improvement.argmax())
    return beliefs


def lowest_on_the_line(expected_improvement: Answer) -> dict[str, float]:
    """The lowest cost after the last evaluation, by what chooses the next design."""
    rules = {"highest EI": expected_improvement, "lowest μ": lambda mean, std, best: -mean}
    ends = {name: [*one_dimension(rule).values()][-1] for name, rule in rules.items()}
    return {name: end.truth[end.seen].min() for name, end in ends.items()}


@_one_thread
def compare(problem: Problem, answers: Answers, seeds: Iterable[int]) -> Runs:
    """Every method on every seed."""
    numbers = list(dict.fromkeys(seeds))
    if len(numbers) < 2:
        raise CourseError("A comparison needs at least two different seeds, such as range(10).")
    runs: Runs = {method: {} for method in METHODS}
    for seed in progress(numbers, "Seeds"):
        for method in METHODS:
            runs[method][seed] = search(problem, method, answers, seed)
    return runs


@_one_thread
def hidden_valley_score(propose: Callable[..., Any]) -> float:
    """The challenge: the mean, over fixed seeds, of the lowest cost that `propose` finds."""
    problem, lowest = HIDDEN_VALLEYS, []
    for seed in progress(CHALLENGE_SEEDS, "Seeds"):
        rng = np.random.default_rng(seed)
        designs = list(problem.first_designs(rng))
        costs = [problem.costs(design, seed)[0] for design in designs]
        while len(designs) < problem.budget:
            design = call(propose, (problem.dimensions,), np.array(designs), np.array(costs), rng)
            designs.append(design.clip(0, 1))
            costs.append(problem.costs(designs[-1], seed)[0])
        lowest.append(min(costs))
    return float(np.mean(lowest))


class Snapshot(NamedTuple):
    designs: np.ndarray  # those evaluated so far, then the one proposed
    improvement: np.ndarray  # on `GRID`
    paths: np.ndarray | None


@_one_thread
def snapshots(runs: Runs, run: int = 0) -> dict[int, dict[str, Snapshot]]:
    """What the two surrogate methods see in one run, by the number of evaluations made."""

    def snapshot(result: Search, seen: int) -> Snapshot:
        improvement = result.surrogates[seen].promise(GRID.reshape(-1, 2)).reshape(GRID.shape[:2])
        paths = result.contests[seen].paths if result.contests else None
        return Snapshot(result.designs[: seen + 1], improvement, paths)

    shown = {method: list(runs[method].values())[run] for method in (ARS, PAREGO)}
    return {
        seen: {method: snapshot(result, seen) for method, result in shown.items()}
        for seen in range(VALLEYS.initial, VALLEYS.budget)
    }


def lowest_costs(runs: Runs) -> dict[str, np.ndarray]:
    """For each method, (seeds, budget): the lowest cost found so far."""
    return {
        method: np.minimum.accumulate([each.costs[:, 0] for each in results.values()], axis=1)
        for method, results in runs.items()
    }


def hypervolumes(hypervolume: Answer, runs: Runs) -> dict[str, np.ndarray]:
    """For each method, (seeds, budget): the hypervolume of the designs evaluated so far."""

    def curve(costs: np.ndarray) -> list[np.ndarray]:
        return [call(hypervolume, (), costs[: n + 1], REFERENCE) for n in range(len(costs))]

    return {
        method: np.array([curve(each.costs) for each in results.values()])
        for method, results in runs.items()
    }


class Difference(NamedTuple):
    first: str
    second: str
    mean: float
    low: float
    high: float


def differences(curves: dict[str, np.ndarray]) -> list[Difference]:
    """The final differences between methods, paired by seed, with Student's 95% intervals."""
    rows = []
    for first, second in combinations(curves, 2):
        gaps = curves[first][:, -1] - curves[second][:, -1]
        margin = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps)
        mean = gaps.mean()
        rows.append(Difference(first, second, mean, mean - margin, mean + margin))
    return rows


class Journeys(NamedTuple):
    spreads: np.ndarray  # each policy's first σ_R, as a share of the largest in its contest
    distances: np.ndarray  # from its start to where it ends, once trained


@_one_thread
def shared_spread(answers: Answers, runs: Runs, seen: int = 25) -> dict[str, Journeys]:
    """Replay one contest of every run, as it should be and with one σ_R for all policies."""

    @wraps(answers.competing_update)
    def pooled(thetas: np.ndarray, deltas: np.ndarray, plus: Any, minus: Any, size: float) -> Any:
        right = call(answers.competing_update, thetas.shape, thetas, deltas, plus, minus, size)
        returns = np.hstack([plus, minus])
        shares = returns.std(axis=1) / (returns.std() or 1)
        return thetas + shares[:, None, None] * (right - thetas)

    def journeys(version: Answers) -> Journeys:
        spreads, distances = [], []
        for seed, result in runs[ARS].items():
            starts, rng = result.contests[seen].paths[:, 0], np.random.default_rng(seed)
            contest = compete(version, result.surrogates[seen].promise, starts, rng)
            spreads.append(contest.spreads[0] / (contest.spreads[0].max() or 1))
            distances.append(np.linalg.norm(contest.paths[:, -1] - starts, axis=1))
        return Journeys(np.ravel(spreads), problems.SIDE * np.ravel(distances))

    return {
        "each policy's own σ_R": journeys(answers),
        "one σ_R for all": journeys(answers._replace(competing_update=pooled)),
    }


Network = tuple[networks.Settings, networks.Trained]


class Pool(NamedTuple):
    """Every network that was trained, by any method, and three fronts, each smallest first."""

    everything: list[Network]
    front: list[Network]
    feasible_front: list[Network]
    front_on_test_images: list[Network]


def best_networks(pareto_mask: Answer, runs: Runs) -> Pool:
    tried = dict.fromkeys(
        (networks.settings_of(design), seed)
        for results in runs.values()
        for seed, result in results.items()
        for design in result.designs
    )
    # Each is remembered from its search, and is not trained again.
    pool = {each: (each[0], networks.train(*each)) for each in tried}
    everything = list(pool.values())
    feasible = [pool[each] for each in tried if np.all(_usage(*each) <= LIMITS)]

    def front(rivals: list[Network], error: str) -> list[Network]:
        def costs(network: Network) -> tuple[int, float]:
            return network[1].size, getattr(network[1], error)

        rivals, best = sorted(rivals, key=costs), []
        # A few at a time, since an answer may compare every pair in a loop.
        for first in range(0, len(rivals), 50):
            best += rivals[first : first + 50]
            mask = call(pareto_mask, (len(best),), np.array([costs(each) for each in best]))
            best = [network for network, kept in zip(best, mask, strict=True) if kept]
        return best

    return Pool(
        everything,
        front(everything, "validation_error"),
        front(feasible, "validation_error"),
        front(everything, "test_error"),
    )
