"""Learning curves: train in stretches, here or on a cluster, and test the policies after each."""

from collections.abc import Generator, Iterable
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

import numpy as np

from rlutils.ars.search import TESTING, Method, Runs, advance, generator, start
from rlutils.cluster import connect
from rlutils.errors import whole_number
from rlutils.progress import progress
from rlutils.rollouts import rollout


class Curves(NamedTuple):
    """S runs at K moments of their training."""

    episodes: np.ndarray  # (K,): used in training so far, by each run
    steps: np.ndarray  # (S, K): the same in steps
    scores: np.ndarray  # (S, K): the mean return of the unperturbed policy, in fresh episodes
    thetas: np.ndarray  # (S, K, ...)
    final: Runs


def sweep(
    method: Method,
    seeds: Iterable[int],
    iterations: int,
    every: int = 1,
    test_episodes: int = 5,
    scheduler: str | None = None,
) -> Curves:
    """Train one run for each seed. Test it at the start, `every` iterations, and at the end."""
    whole_number("iterations", iterations, least=1)
    stops = [*range(0, iterations, whole_number("every", every, least=1)), iterations]
    trained = stretches(method, start(method, seeds), stops, test_episodes, scheduler)
    history, scores = zip(*(next(trained) for _ in progress(stops, "Training")), strict=True)
    trained.close()
    return Curves(
        2 * method.directions * np.array(stops),
        np.stack([runs.steps for runs in history], axis=1),
        np.stack(scores, axis=1),
        np.stack([runs.theta for runs in history], axis=1),
        history[-1],
    )


def stretches(
    method: Method,
    runs: Runs,
    stops: Iterable[int],
    test_episodes: int,
    scheduler: str | None = None,
) -> Generator[tuple[Runs, np.ndarray], None, None]:
    """Train up to each iteration in `stops`, and yield the runs with their test scores.

    A cluster gets one task for each seed and stretch. It carries the run's state and no direction.
    """
    with nullcontext() if scheduler is None else connect(scheduler) as cluster:
        for stop in stops:
            task = partial(_stretch, method, stop, test_episodes)
            if cluster is None:
                runs, scores = task(runs)
            else:
                done = dict(cluster.as_completed(task, runs.each()))
                parts, part_scores = zip(*(done[index] for index in range(len(done))), strict=True)
                runs, scores = Runs.joined(parts), np.concatenate(part_scores)
            yield runs, scores


def _stretch(method: Method, stop: int, episodes: int, runs: Runs) -> tuple[Runs, np.ndarray]:
    runs = advance(method, runs, stop - runs.iterations[0])
    return runs, fresh_scores(method, runs, episodes)


def fresh_scores(method: Method, runs: Runs, episodes: int) -> np.ndarray:
    """(S,): the mean return of each run's unperturbed policy, in episodes that train nothing."""
    positions = zip(runs.seeds.tolist(), runs.iterations.tolist(), strict=True)
    seeds = [generator(seed, TESTING, iteration).integers(2**63) for seed, iteration in positions]
    played = rollout(method.world, method.policy(runs.theta, runs.mean, runs.var), seeds, episodes)
    return played.returns.mean(axis=1)
