"""How much ARS's settings matter, at equal budgets of episodes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from rlutils.ars import Method, sweep
from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.ars.worlds import CARTPOLE, MOUNTAIN_CAR, PENDULUM
from rlutils.experiments.targets import CARTPOLE_SOLVED
from rlutils.progress import progress

MOUNTAIN_CAR_EPISODES, PENDULUM_EPISODES = 256, 1200
PENDULUM_UNITS = 8
CHALLENGE_SEEDS = range(5000, 5020)


def usual_v2t(world: str, ars_update: Answer, update_moments: Answer) -> Method:
    """The settings from which the notebook starts, in each of the three classic worlds."""
    method = Method(
        world,
        ars_update,
        step_size=0.01,
        noise=0.03,
        directions=8,
        top_b=4,
        update_moments=update_moments,
    )
    if world != PENDULUM:
        return method
    return replace(
        method,
        step_size=0.4,
        noise=1.0,
        directions=6,
        top_b=2,
        hidden=PENDULUM_UNITS,
        common_noise=True,
    )


def final_scores(method: Method, seeds: Iterable[int], episodes: int) -> np.ndarray:
    """(S,): each run's test return, after as many iterations as the episodes pay for."""
    iterations = episodes // (2 * method.directions)
    if not iterations:
        raise CourseError(f"{episodes:,} episodes pay for at most {episodes // 2} directions.")
    return sweep(method, seeds, iterations, every=iterations, test_episodes=20).scores[:, -1]


class Sensitivity(NamedTuple):
    values: list[float]
    usual: float
    scores: np.ndarray  # (S, values)


def sensitivities(usual: Method, seeds: Iterable[int], episodes: int) -> dict[str, Sensitivity]:
    """Change ν, N or b alone. As N changes, the share of directions that is kept stays."""
    count, kept = usual.directions, usual.top_b or usual.directions
    noises = [usual.noise * factor for factor in (0.01, 0.1, 1, 10)]
    counts = [count // kept, count, 4 * count, 16 * count]
    top_bs = [1, kept, count]
    scores = cache(lambda method: final_scores(method, seeds, episodes))

    def vary(values: list, value: float, methods: list[Method]) -> Sensitivity:
        columns = [scores(method) for method in progress(methods, usual.world)]
        return Sensitivity(values, value, np.column_stack(columns))

    return {
        "noise ν": vary(noises, usual.noise, [replace(usual, noise=each) for each in noises]),
        "directions N": vary(
            counts, count, [replace(usual, directions=n, top_b=n * kept // count) for n in counts]
        ),
        "directions kept b": vary(top_bs, kept, [replace(usual, top_b=each) for each in top_bs]),
    }


def robustness(
    ars_update: Answer, update_moments: Answer, seeds: Iterable[int] = range(16)
) -> dict[str, dict[str, Sensitivity]]:
    budgets = {MOUNTAIN_CAR: MOUNTAIN_CAR_EPISODES, PENDULUM: PENDULUM_EPISODES}
    return {
        world: sensitivities(usual_v2t(world, ars_update, update_moments), seeds, episodes)
        for world, episodes in budgets.items()
    }


class Speed(NamedTuple):
    workers: np.ndarray  # (K,): 2N, one for each episode of an iteration
    rounds: np.ndarray  # (S, K): the iterations until a test solves the task, or all that were run


def more_workers(
    ars_update: Answer, update_moments: Answer, seeds: Iterable[int] = range(100)
) -> Speed:
    """V2-t on CartPole, keeping half of ever more directions."""
    usual, counts = usual_v2t(CARTPOLE, ars_update, update_moments), 2 ** np.arange(8)

    def rounds(count: int) -> np.ndarray:
        method = replace(usual, directions=count, top_b=max(1, count // 2))
        iterations = 4 + 40 // count
        solved = sweep(method, seeds, iterations).scores >= CARTPOLE_SOLVED
        return np.where(solved.any(axis=1), solved.argmax(axis=1), iterations)

    return Speed(
        2 * counts, np.column_stack([rounds(n) for n in progress(counts.tolist(), "Workers")])
    )


def pendulum_score(entry: Method) -> float:
    """The challenge: the mean final return, on fixed seeds and a fixed budget."""
    if entry.world != PENDULUM or (entry.horizon or 0) > 200:
        raise CourseError(f"The challenge is {PENDULUM}, with episodes of at most 200 steps.")
    return float(final_scores(entry, CHALLENGE_SEEDS, PENDULUM_EPISODES).mean())
