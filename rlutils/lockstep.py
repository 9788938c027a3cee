"""For experiments that advance many seeds together, calling the student's functions for each."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from rlutils.checks.trials import Answer
from rlutils.errors import CourseError
from rlutils.progress import progress


def name_of(function: Answer) -> str:
    """For messages. An answer may be any callable, and not all of them have a name."""
    return getattr(function, "__name__", "function")


def stacked(function: Answer, results: Iterable[Any], shape: tuple) -> np.ndarray:
    """Stack what a student's function returned for each seed into floats of shape (n, *shape).

    >>> stacked(update, [update(theta, step) for theta in thetas], thetas.shape[1:])
    """
    results = list(results)
    try:
        stack = np.array(results, dtype=float)
        if stack.shape[1:] == shape and np.isfinite(stack).all():
            return stack
    except (TypeError, ValueError):
        pass
    checks = [checked(function, result, shape) for result in results]
    return np.reshape(checks, (len(results), *shape))


def checked(function: Answer, result: Any, shape: tuple) -> np.ndarray:
    """One result of a student's function as finite floats of this shape, or a clear error."""
    name = name_of(function)
    advice = "Run its check cell to find out why."
    if result is None:
        raise CourseError(f"Your `{name}` returned None. Does it end with a `return`?")
    try:
        array = np.asarray(result, dtype=float)
    except (TypeError, ValueError):
        raise CourseError(
            f"Your `{name}` returned a {type(result).__name__} that is not an array of numbers. "
            + advice
        ) from None
    if array.shape != shape:
        raise CourseError(
            f"Your `{name}` returned shape {array.shape}, where {shape} is needed. {advice}"
        )
    if not np.isfinite(array).all():
        raise CourseError(
            f"Your `{name}` returned {'NaN' if np.isnan(array).any() else 'infinity'}. {advice} "
            "If the check passes, its inputs were extreme, as when training steps are too large."
        )
    return array


def checked_seeds(seeds: Iterable[int]) -> np.ndarray:
    """The seeds of several runs as an array, or a clear error."""
    numbers = np.array(list(seeds) if isinstance(seeds, Iterable) else seeds)
    if numbers.ndim != 1 or numbers.dtype.kind != "i" or (numbers < 0).any():
        raise CourseError("The seeds must be one or more whole numbers from 0, such as range(10).")
    return numbers


class Training(NamedTuple):
    returns: np.ndarray  # (runs, iterations): the mean return of each iteration's episodes
    parameters: np.ndarray  # (runs, ...): after the last iteration


def train(
    iterate: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    parameters: np.ndarray,
    iterations: int,
    seed: int,
) -> Training:
    """Advance all runs together. `iterate(parameters, seeds)` gives returns and new parameters."""
    seeds = np.random.default_rng(seed).integers(2**63, size=(iterations, len(parameters)))
    returns = np.empty((len(parameters), iterations))
    for iteration in progress(range(iterations), "Training"):
        returns[:, iteration], parameters = iterate(parameters, seeds[iteration])
    return Training(returns, parameters)
