"""Reduce an outcome to a few numbers, so that thousands of wrong answers fit in a recording.

Each part of a result becomes a form, and two fixed weighted sums of its entries. Results that
agree have nearly the same sums. A form is positive if the part holds finite numbers.
"""

import base64
import re
import zlib
from functools import cache
from typing import Any

import numpy as np

from rlutils.checks.attempts import Kind, Outcome
from rlutils.checks.comparing import allowance, as_numbers, paired_parts, without_stray_axes

# NumPy gives NaN where Python's floats raise, and a misfit raises in many ways. Each is one form.
# The forms below these stand for texts.
BREAKDOWN, MISFIT, CRASH = -1, -2, -3
_BREAKDOWN = re.compile(
    "^(ZeroDivision|Overflow|FloatingPoint|Statistics)Error|NaN|math domain|Singular"
)
_MISFIT = re.compile("^(Value|Index|Axis)Error")
_LARGEST = 1e13
"""Beyond this, a result is the noise of a division by almost 0."""


def fingerprints(outcome: Outcome, expected: Any) -> np.ndarray:
    """A row (form, sum, sum, slack) for each part of `expected`. The slack is per tolerance."""
    count = len(paired_parts(expected, expected))
    if outcome.kind is not Kind.RETURNED:
        return np.tile([_failure_form(outcome), 0.0, 0.0, 0.0], (count, 1))
    rows = [_fingerprint(got, wanted) for _, wanted, got in paired_parts(expected, outcome.value)]
    return np.array(rows if len(rows) == count else rows * count, dtype=float)


def packed(table: np.ndarray) -> str:
    """Text for a table (combinations, parts, 3). Like bytes stand together, to compress well."""
    planes = np.ascontiguousarray(table.T, dtype="<f4").view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 9)).decode()


def unpacked(text: str, combinations: int) -> np.ndarray:
    planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(4, -1)
    return np.ascontiguousarray(planes.T).view("<f4").reshape(3, -1, combinations).T


def _failure_form(outcome: Outcome) -> int:
    if _BREAKDOWN.search(outcome.value):
        return BREAKDOWN
    if outcome.kind is Kind.REJECTED:
        return CRASH - _code(outcome.value)
    return MISFIT if _MISFIT.search(outcome.value) else CRASH


def _fingerprint(part: Any, expected: Any) -> list[float]:
    if isinstance(part, str):
        return [CRASH - _code(part), 0, 0, 0]
    # A stray axis is reported by itself, and should hide nothing else.
    numbers = as_numbers(without_stray_axes(expected, part))
    if numbers is None:
        return [CRASH, 0, 0, 0]
    if not (np.abs(numbers) < _LARGEST).all():
        return [BREAKDOWN, 0, 0, 0]
    entries = numbers.ravel()
    slack = np.linalg.norm(allowance(entries, 1.0))
    return [_code(str(numbers.shape)), *(_weights(len(entries)) @ entries), float(slack)]


def _code(text: str) -> int:
    """From 1 up, and small enough for single precision."""
    return zlib.crc32(text.encode(errors="replace")) % 2**22 + 1


@cache
def _weights(size: int) -> np.ndarray:
    """Irregular, between ½ and 1 in size, and the same with every version of NumPy."""
    waves = np.sin(np.outer([1.2345, 2.7183], np.arange(1, size + 1) ** 1.5))
    return (waves + np.sign(waves)) / 2
