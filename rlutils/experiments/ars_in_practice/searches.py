"""Whole searches by each method over many seeds, what they saw on the way, and the challenge."""

from collections.abc import Callable, Iterable
from functools import wraps
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

from rlutils.design import problems
from rlutils.design.problems import HIDDEN_VALLEYS, VALLEYS, Problem
from rlutils.design.search import ARS, METHODS, PAREGO, Answers, Search, call, compete, search
from rlutils.errors import CourseError
from rlutils.progress import progress

CHALLENGE_SEEDS = range(5000, 5020)
GRID = np.stack(np.meshgrid(*[np.linspace(0, 1, 61)] * 2), axis=-1)
Searches = dict[str, dict[int, Search]]
"""By method, then by seed."""

# On matrices this small, BLAS threads spend their time waiting for each other.
one_blas_thread = threadpool_limits.wrap(1, "blas")


@one_blas_thread
def compare(problem: Problem, answers: Answers, seeds: Iterable[int]) -> Searches:
    """Every method on every seed."""
    numbers = list(dict.fromkeys(seeds))
    if len(numbers) < 2:
        raise CourseError("A comparison needs at least two different seeds, such as range(10).")
    runs: Searches = {method: {} for method in METHODS}
    for seed in progress(numbers, "Seeds"):
        for method in METHODS:
            runs[method][seed] = search(problem, method, answers, seed)
    return runs


def lowest_costs(runs: Searches) -> dict[str, np.ndarray]:
    """For each method, (seeds, budget): the lowest cost found so far."""
    return {
        method: np.minimum.accumulate([each.costs[:, 0] for each in results.values()], axis=1)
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


class Snapshot(NamedTuple):
    designs: np.ndarray  # those evaluated so far, then the one proposed
    improvement: np.ndarray  # on `GRID`
    paths: np.ndarray | None


@one_blas_thread
def snapshots(runs: Searches, run: int = 0) -> dict[int, dict[str, Snapshot]]:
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


class Journeys(NamedTuple):
    spreads: np.ndarray  # each policy's first σ_R, as a share of the largest in its contest
    distances: np.ndarray  # from its start to where it ends, once trained


@one_blas_thread
def shared_spread(answers: Answers, runs: Searches, seen: int = 25) -> dict[str, Journeys]:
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


@one_blas_thread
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
