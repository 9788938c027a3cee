"""Derive, from an exercise's visible cases, the inputs that show why an answer fails."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from autograder.specification import Case
from rlutils.checks.comparing import DEFAULT_TOLERANCE, agree, as_numbers
from rlutils.checks.plain import count_numbers
from rlutils.checks.recordings import Probe, Purpose, RecordedCase
from rlutils.checks.trials import Arguments

MAX_NUMBERS = 250
MAX_UNITS = 7

Recorder = Callable[[RecordedCase, Arguments], RecordedCase | None]
"""Records a case with other arguments, or gives None if the solution cannot take them."""


def repeats(cases: Sequence[RecordedCase], record: Recorder) -> list[Probe]:
    """Each case again, with floats in every argument that holds floats in some case."""
    floating = {n for case in cases for n, value in case.arguments.items() if _holds(value, "f")}
    probes = []
    for origin, case in enumerate(cases):
        floats = {
            n: _times(1.0, v) for n, v in case.arguments.items() if n in floating and _holds(v, "i")
        }
        repeat = record(case, case.arguments | floats) if floats else case
        probes.append(Probe(Purpose.REPEAT, repeat or case, origin))
    return probes


def variations(repeated: Sequence[Probe], others: Sequence[Case], record: Recorder) -> list[Probe]:
    """Repeats that differ in one argument. `others` are further draws of the same cases."""
    usable = [
        p for p in repeated if not p.case.edge and count_numbers(p.case.arguments) < MAX_NUMBERS
    ]
    usable.sort(key=lambda probe: count_numbers(probe.case.arguments))
    probes: list[Probe] = []
    for name in usable[0].case.arguments if usable else ():
        # Two probes must agree before an argument is said to be ignored.
        changed = (next(_changed(base, name, others, record), None) for base in usable[::-1])
        probes += [probe for probe, _ in zip(filter(None, changed), range(2), strict=False)]
        probes += next(filter(None, (_doubled(base, name, record) for base in usable[::-1])), [])
        probes += next(filter(None, (_units(base, name, record) for base in usable)), [])
    return probes


def _changed(base: Probe, name: str, others: Sequence[Case], record: Recorder) -> Iterator[Probe]:
    now = base.case.arguments.get(name)
    # A number may come from any case. An array must come from this one, to fit the others.
    for other in (o for o in others if o.label == base.case.label or isinstance(now, float)):
        value = other.arguments.get(name)
        if type(value) is type(now) and count_numbers(value) == count_numbers(now):
            yield from _varied(Purpose.CHANGED, base, name, value, record)


def _doubled(base: Probe, name: str, record: Recorder) -> list[Probe]:
    value = base.case.arguments.get(name)
    if not _holds(value, "f") or _is_distribution(value):
        return []
    return _varied(Purpose.DOUBLED, base, name, _times(2.0, value), record)


def _varied(purpose: Purpose, base: Probe, name: str, value: Any, record: Recorder) -> list[Probe]:
    """The probe, provided that the right result moves clearly."""
    case = record(base.case, base.case.arguments | {name: value})
    if case is None or agree(base.case.accepted[0], case.accepted[0], 50 * DEFAULT_TOLERANCE):
        return []
    return [Probe(purpose, case, base.origin, name)]


def _units(base: Probe, name: str, record: Recorder) -> list[Probe]:
    """Zeros, and then each unit vector, if the right result is one array that is linear in it."""
    value, expected = base.case.arguments.get(name, 0), base.case.accepted[0]
    is_vector = isinstance(value, np.ndarray) and value.ndim == 1 and _holds(value, "f")
    if not is_vector or not 2 < len(value) <= MAX_UNITS or _is_distribution(value):
        return []
    vectors = np.eye(len(value) + 1, len(value), k=-1)
    cases = [c for unit in vectors if (c := record(base.case, base.case.arguments | {name: unit}))]
    results = as_numbers([case.accepted[0] for case in cases])
    if len(cases) < len(vectors) or results is None or isinstance(expected, list):
        return []
    combined = results[0] + np.tensordot(value, results[1:] - results[0], axes=1)
    if not agree(expected, combined, 1e-9):
        return []
    return [Probe(Purpose.UNIT, case, base.origin, name) for case in cases]


def _holds(value: Any, kind: str) -> bool:
    """Whether this is an array, or a list of arrays, of this kind of number."""
    if isinstance(value, list):
        return bool(value) and all(_holds(item, kind) for item in value)
    return isinstance(value, np.ndarray) and value.dtype.kind == kind


def _is_distribution(value: Any) -> bool:
    """Or a part of one. No answer need cope with probabilities that sum to more than 1."""
    return isinstance(value, np.ndarray) and bool(
        value.min(initial=0) >= 0 and value.sum(-1).max() < 1.001
    )


def _times(factor: float, value: Any) -> Any:
    return [factor * item for item in value] if isinstance(value, list) else factor * value
