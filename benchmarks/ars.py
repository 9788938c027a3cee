"""Whole ARS training, through the notebook's solutions."""

import time
from dataclasses import replace

import gymnasium
import numpy as np

from autograder.specification import specifications
from benchmarks.physics import SECONDS, bare_rate, envpool_rate, sb3_rate
from benchmarks.timing import Row
from rlutils.ars import Method, Runs, advance, probe, start
from rlutils.ars.tasks import TASKS, PaperSettings
from rlutils.experiments.ars.settings import usual_v2t
from rlutils.experiments.ars.worlds import PENDULUM

_EXERCISES = specifications("03_ars")
UPDATE, MOMENTS = _EXERCISES["ars_update"].reference, _EXERCISES["update_moments"].reference
# The notebook's number of seeds, with the linear policy and the 8 directions of sb3-contrib.
SEEDS = 100
CLASSIC = [
    Method(world, UPDATE, step_size=0.02, noise=0.05, directions=8, top_b=4, update_moments=MOMENTS)
    for world in ("CartPole-v1", "Pendulum-v1")
]
# As in `rlcourse train`.
MUJOCO_SEEDS = 3


def training_rate(method: Method, seeds: int) -> tuple[float, list[Runs]]:
    """Steps a second from θ = 0, and the runs before each iteration."""
    advance(replace(method, horizon=2), start(method, [0]))  # Loads the compiled kernels.
    runs, history, started = start(method, range(seeds)), [], time.perf_counter()
    while (elapsed := time.perf_counter() - started) < SECONDS:
        history.append(runs)
        runs = advance(method, runs)
    return runs.steps.sum() / elapsed, history


def row(work: str, ours: float, peer: str, theirs: float, target: float) -> Row:
    ratio = f"{ours / theirs:,.{2 if target < 10 else 0}f}× (target {target:g}×)"
    return work, f"{ours:,.0f} steps/s", f"{peer}: {theirs:,.0f} steps/s", ratio


def mujoco_rows(task: PaperSettings) -> list[Row]:
    method, work = task.method(UPDATE, MOMENTS), f"ARS training, {task.world}"
    ours, history = training_rate(method, MUJOCO_SEEDS)
    # A step's cost depends on the contacts, so the ceiling replays policies from along the run.
    rng, visited = np.random.default_rng(0), Runs.joined(history)
    picked = Runs(*(rows[np.linspace(0, len(rows) - 1, 16, dtype=int)] for rows in visited))
    thetas = probe(picked.theta, [rng] * 16, 1, method.noise).thetas[:, 0]
    bare = bare_rate(task.world, method.policy(thetas, picked.mean, picked.var))
    return [
        row(work, ours, "sb3-contrib", sb3_rate(task.world), 4),
        row(work, ours, "EnvPool", envpool_rate(task.world), 1),
        row(work, ours, "bare mj_step", bare, 0.85),
    ]


def seconds(method: Method, seeds: int) -> float:
    """The quickest of three timings of three iterations."""
    timings = []
    for _ in range(3):
        started = time.perf_counter()
        advance(method, start(method, range(seeds)), 3)
        timings.append(time.perf_counter() - started)
    return min(timings)


def scaling_rows() -> list[Row]:
    """On the notebook's Pendulum sweep. Its episodes never end early, so the work is exact."""
    method = usual_v2t(PENDULUM, UPDATE, MOMENTS)
    steps = gymnasium.spec(PENDULUM).max_episode_steps
    base = seconds(method, SEEDS)
    larger = {
        "seeds": seconds(method, 10 * SEEDS),
        "directions": seconds(replace(method, directions=10 * method.directions), SEEDS),
        "horizon": seconds(replace(method, horizon=10 * steps), SEEDS),
    }
    return [
        (
            f"ARS training, 10× the {size}",
            f"{taken:.2f} s",
            f"the notebook's size: {base:.2f} s",
            f"{taken / base:.1f}× (linear: 10×)",
        )
        for size, taken in larger.items()
    ]


def measure() -> list[Row]:
    rows = []
    for method in CLASSIC:
        work, (ours, _) = f"ARS training, {method.world}", training_rate(method, SEEDS)
        rows.append(row(work, ours, "sb3-contrib", sb3_rate(method.world), 500))
    return [
        *rows,
        *(each for task in TASKS.values() for each in mujoco_rows(task)),
        *scaling_rows(),
    ]
