"""Decide whether a result agrees with the expected one."""

from typing import Any

import numpy as np

DEFAULT_TOLERANCE = 2e-4
MAX_PARTS = 6


def agree(expected: Any, got: Any, tolerance: float) -> bool:
    """Compare plain data. The form of `expected` decides how `got` is read."""
    if isinstance(expected, dict):
        return (
            isinstance(got, dict)
            and expected.keys() == got.keys()
            and all(agree(expected[key], got[key], tolerance) for key in expected)
        )
    if isinstance(expected, list):
        return (
            _is_sequence(got)
            and len(expected) == len(got)
            and all(agree(a, b, tolerance) for a, b in zip(expected, got, strict=True))
        )
    if expected is None or isinstance(expected, str):
        return type(got) is type(expected) and got == expected
    wanted, numbers = np.asarray(expected, dtype=float), as_numbers(got)
    if numbers is None or numbers.shape != wanted.shape:
        return False
    return wanted.tobytes() == numbers.tobytes() or bool(close(wanted, numbers, tolerance).all())


def as_numbers(data: Any) -> np.ndarray | None:
    """Return `data` as an array of floats, or None if it is not one block of numbers."""
    try:
        array = np.asarray(data)
    except ValueError:
        return None
    return array.astype(float, copy=False) if array.dtype.kind in "biuf" else None


def close(expected: np.ndarray, got: np.ndarray, tolerance: float) -> np.ndarray:
    """Which entries agree, allowing for float32 rounding in sums that nearly cancel."""
    with np.errstate(all="ignore"):
        near = np.abs(got - expected) <= allowance(expected, tolerance)
    return near | (got == expected) | (np.isnan(got) & np.isnan(expected))


def allowance(expected: np.ndarray, tolerance: float) -> np.ndarray:
    """How far each entry may be off."""
    size = np.where(np.isfinite(expected), np.abs(expected), 0.0)
    return tolerance * (size + 0.1 * size.max(initial=0.0) + 0.25)


def paired_parts(expected: Any, got: Any) -> list[tuple[str, Any, Any]]:
    """The name of each part of a result, with what was expected and what came. Or the whole."""
    if isinstance(expected, dict) and isinstance(got, dict) and expected.keys() == got.keys():
        return [(key, expected[key], got[key]) for key in expected]
    are_sequences = isinstance(expected, list) and _is_sequence(got)
    if are_sequences and 0 < len(expected) == len(got) <= MAX_PARTS:
        return [(f"result[{i}]", expected[i], got[i]) for i in range(len(got))]
    return [("", expected, got)]


def without_stray_axes(expected: Any, got: Any) -> Any:
    """`got` in the shape of `expected`, if they differ only by axes of length 1."""
    right, numbers = as_numbers(expected), as_numbers(got)
    if right is None or numbers is None or right.squeeze().shape != numbers.squeeze().shape:
        return got
    return numbers.reshape(right.shape)


def _is_sequence(data: Any) -> bool:
    return isinstance(data, list) or (isinstance(data, np.ndarray) and data.ndim > 0)
