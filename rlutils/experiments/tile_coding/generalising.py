"""What samples teach on the unit square, by the offsets and the shape of the tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.experiments.tile_coding.tables import cell_centres, plane_offsets, tabulate
from rlutils.lockstep import checked, stacked
from rlutils.progress import progress


class Overlap(NamedTuple):
    state: np.ndarray
    tiles: int
    offsets: np.ndarray
    shared: np.ndarray  # (side, side): how many tiles each cell shares with the state


def overlaps(tiling_offsets: Answer, active_tiles: Answer, state: Sequence[float]) -> list[Overlap]:
    """One, two and four tilings of the unit square, and the tiles that hold `state`."""
    if np.shape(state) != (2,) or not all(0 <= each < 1 for each in state):
        raise CourseError(f"The state must be two numbers from 0 to just under 1, not {state}.")
    tiles, side, offsets, found = 3, 12, plane_offsets(tiling_offsets, 4), []
    for tilings in (1, 2, 4):
        table = tabulate(active_tiles, [tiles] * 2, offsets[:tilings], side)
        own = table[int(state[0] * side), int(state[1] * side)]
        found.append(Overlap(np.array(state), tiles, offsets[:tilings], np.isin(table, own).sum(2)))
    return found


class Footprints(NamedTuple):
    states: np.ndarray  # (3, 2)
    values: dict[int, dict[str, list[np.ndarray]]]  # by tilings, kind of offsets and state


def footprints(tiling_offsets: Answer, active_tiles: Answer, tile_update: Answer) -> Footprints:
    """The estimate everywhere, after one full step from 0 towards 1 at a single state."""
    side, states = 48, np.array([[0.49, 0.49], [0.55, 0.45], [0.43, 0.59]])

    def after_one_step(offsets: np.ndarray) -> list[np.ndarray]:
        table = tabulate(active_tiles, [3, 3], offsets, side)
        size, cells = table.max() + 1, (states * side).astype(int)
        results = [tile_update(np.zeros(size), table[i, j], 1.0, 1.0) for i, j in cells]
        return [weights[table].sum(axis=2) for weights in stacked(tile_update, results, (size,))]

    values = {}
    for tilings in (1, 2, 4, 8, 16):
        uniform = np.outer(np.arange(tilings) / tilings, [1, 1])
        values[tilings] = {
            "uniform": after_one_step(uniform),
            "asymmetric": after_one_step(plane_offsets(tiling_offsets, tilings)),
        }
    return Footprints(states, values)


class Stripes(NamedTuple):
    truth: np.ndarray  # (side, side)
    samples: np.ndarray  # (checkpoints,)
    errors: dict[str, np.ndarray]  # (runs, checkpoints), root mean square over the square
    early: dict[str, np.ndarray]  # (side, side): one run's estimate after EARLY_SAMPLES


EARLY_SAMPLES = 100


def _waves(side: int) -> np.ndarray:
    x, y = np.moveaxis(2 * np.pi * cell_centres(side), -1, 0)
    return np.sin(x) + 0.3 * np.cos(y)


def stripes(
    tiling_offsets: Answer, active_tiles: Answer, tile_update: Answer, runs: int = 20, seed: int = 0
) -> Stripes:
    """Learn sin 2πx + 0.3 cos 2πy from noisy samples, with eight tilings of various shapes."""
    side, offsets = 64, plane_offsets(tiling_offsets, 8)
    truth = _waves(side)
    squares = tabulate(active_tiles, [8, 8], offsets, side)
    narrow_x = tabulate(active_tiles, [8, 1], offsets * [1, 0], side)
    tables = {
        "squares": squares,
        "stripes, narrow in x": narrow_x,
        "stripes, narrow in y": tabulate(active_tiles, [1, 8], offsets * [0, 1], side),
        "half narrow in x, half squares": np.dstack(
            [narrow_x[..., ::2], narrow_x.max() + 1 + squares[..., 1::2]]
        ),
    }
    samples = np.array([1, 2, 5, 10, 20, 50, EARLY_SAMPLES, 200, 500, 1000, 2000])
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(side, size=(2, samples[-1], runs))
    targets = truth[rows, columns] + rng.normal(0, 0.1, rows.shape)
    errors, early = {}, {}
    for name, table in progress(tables.items(), "Learning"):
        weights, estimates = np.zeros((runs, table.max() + 1)), []
        for seen, (active, target) in enumerate(zip(table[rows, columns], targets, strict=True), 1):
            results = map(tile_update, weights, active, target, [0.3] * runs)
            weights = stacked(tile_update, results, weights.shape[1:])
            if seen in samples:
                estimates.append(weights[:, table].sum(axis=-1))
            if seen == EARLY_SAMPLES:
                early[name] = estimates[-1][0]
        errors[name] = np.sqrt(np.mean((np.array(estimates) - truth) ** 2, axis=(2, 3))).T
    return Stripes(truth, samples, errors, early)


class Averages(NamedTuple):
    truth: np.ndarray  # (side, side)
    estimates: dict[int, np.ndarray]  # each (side, side), by the number of samples


def averages(
    tiling_offsets: Answer, active_tiles: Answer, tile_means: Answer, seed: int = 0
) -> Averages:
    """The function of `stripes` under heavy noise, estimated as the mean of a state's tiles."""
    side, rng = 64, np.random.default_rng(seed)
    table = tabulate(active_tiles, [8, 8], plane_offsets(tiling_offsets, 8), side)
    truth, size, estimates = _waves(side), int(table.max()) + 1, {}
    for samples in (200, 2000, 20_000):
        rows, columns = rng.integers(side, size=(2, samples))
        targets = truth[rows, columns] + rng.normal(size=samples)
        means = checked(tile_means, tile_means(table[rows, columns], targets, size), (size,))
        estimates[samples] = means[table].mean(axis=2)
    return Averages(truth, estimates)
