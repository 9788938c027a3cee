"""Describe how wrong results behave, where no known mistake accounts for them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlutils.checks.comparing import agree, as_numbers, close, paired_parts
from rlutils.checks.formatting import formatted, in_a_line
from rlutils.checks.recordings import Probe, Purpose
from rlutils.checks.relations import Sample, relation
from rlutils.checks.results import CaseResult

Probed = Sequence[tuple[Probe, CaseResult]]
MAX_REMARKS = 3


def remarks(
    wrong: list[CaseResult], catalogued: list[CaseResult], probed: Probed, tolerance: float
) -> list[str]:
    """`wrong` are the results to account for, and `catalogued` all those of the same inputs."""
    if any(result.outcome.value is None for result in wrong):
        return []
    if related := [
        *stray_axes(wrong),
        *_reordered(wrong, tolerance),
        *_relations(wrong, catalogued, tolerance),
    ]:
        return related[:MAX_REMARKS]
    found = [*_standardised(wrong), *_insensitivities(probed, tolerance)]
    found = found or [*_unit_weights(probed, tolerance), *_scripted(wrong, probed, tolerance)][:1]
    if found and _samples(wrong[:1]) and not _well_formed(wrong[0]):
        found.insert(0, difference(wrong[0], tolerance))
    return found[:MAX_REMARKS]


def difference(result: CaseResult, tolerance: float) -> str:
    """What one wrong result looks like beside the right one."""
    parts = paired_parts(result.expected, result.outcome.value)
    wrong = ((key, wanted, got) for key, wanted, got in parts if not agree(wanted, got, tolerance))
    key, wanted, found = next(wrong, parts[0])
    subject = _subject(key)
    if found is None:
        return f"{subject} is None. Is a `return` missing?"
    if isinstance(wanted, bool | str):
        return f"Expected {subject} to be {wanted}, and it is {formatted(found)}."
    if isinstance(wanted, list):
        return f"{subject} should consist of {len(wanted)} parts."
    numbers, right = as_numbers(found), as_numbers(wanted)
    if numbers is None or right is None:
        return f"{subject} does not have the form that the exercise asks for."
    if numbers.shape != right.shape:
        return f"{subject} has shape {numbers.shape}, and should have shape {right.shape}."
    if not np.isfinite(numbers).all():
        return f"{subject} holds NaN or infinity. Look for an overflow or a division by zero."
    return f"{subject} has the right shape but wrong values."


def where_it_fails(results: Sequence[CaseResult]) -> Iterator[str]:
    """The labels say what is special about the few cases that fail."""
    labels = list(dict.fromkeys(result.case.label for result in results if not result.passed))
    if len(labels) <= min(MAX_REMARKS, len({result.case.label for result in results}) / 2):
        yield f"It passes every case except {', '.join(f'“{label}”' for label in labels)}."


def stray_axes(results: Sequence[CaseResult]) -> Iterator[str]:
    parts = [(key, s) for key, samples in _samples(results).items() for s in samples]
    misshapen = [(key, s) for key, s in parts if s.got.shape != s.right.shape]
    if misshapen and all(s.got.squeeze().shape == s.right.squeeze().shape for _, s in misshapen):
        key, (_, right, got) = misshapen[0]
        yield (
            f"{_subject(key)} has shape {got.shape}, and should have shape {right.shape}: it has "
            f"{'an extra' if got.ndim > right.ndim else 'lost an'} axis of length 1."
        )


def assumed_shapes(fine: Sequence[CaseResult], failing: Sequence[CaseResult]) -> Iterator[str]:
    """An argument whose number of axes decides whether the answer works."""
    # An edge case may come out right by luck.
    fine = [result for result in fine if not result.case.edge]
    if len(fine) < 2:
        return
    for name in fine[0].case.arguments:
        works = {_axes(result.case.arguments.get(name)) for result in fine}
        fails = {_axes(result.case.arguments.get(name)) for result in failing}
        if works.isdisjoint(fails):
            good, bad = (" or ".join(map(str, sorted(each))) for each in (works, fails))
            yield (
                f"It assumes a number of axes: it works when `{name}` has {good}, and not when it "
                f"has {bad}."
            )
            return


def _axes(value: Any) -> int:
    """Of an array, or of the arrays in a list."""
    return _axes(value[0]) if isinstance(value, list) and value else getattr(value, "ndim", 0)


def _subject(key: str) -> str:
    return f"`{key}`" if key else "The result"


def _samples(results: Sequence[CaseResult]) -> dict[str, list[Sample]]:
    """The finite numbers in the results, part by part."""
    samples: dict[str, list[Sample]] = {}
    for result in (each for each in results if each.returned):
        for key, wanted, found in paired_parts(result.expected, result.outcome.value):
            right, got = as_numbers(wanted), as_numbers(found)
            if isinstance(wanted, bool) or right is None or got is None:
                continue
            if np.isfinite(got).all():
                samples.setdefault(key, []).append(Sample(result.case, right, got))
    return samples


def _well_formed(result: CaseResult) -> bool:
    samples = [sample for each in _samples([result]).values() for sample in each]
    return bool(samples) and all(sample.got.shape == sample.right.shape for sample in samples)


def _relations(
    wrong: list[CaseResult], catalogued: list[CaseResult], tolerance: float
) -> Iterator[str]:
    # Edge cases are left out, since an answer may well have a rule of its own for them.
    ordinary = [result for result in catalogued or wrong if not result.case.edge]
    for key, samples in _samples(ordinary).items():
        if sentence := relation(_subject(key), samples, tolerance):
            yield sentence


def _reordered(wrong: list[CaseResult], tolerance: float) -> Iterator[str]:
    pairs = [(result.expected, result.outcome.value) for result in wrong]
    if all(isinstance(a, list) and isinstance(b, list) and len(a) == len(b) < 5 for a, b in pairs):
        for order in itertools.permutations(range(min(len(right) for right, _ in pairs))):
            if all(agree(right, [got[i] for i in order], tolerance) for right, got in pairs):
                yield "The parts of the result are right, but in another order than is asked for."
                return


def _standardised(wrong: list[CaseResult]) -> Iterator[str]:
    def is_standard(numbers: np.ndarray) -> bool:
        spreads = np.array([numbers.std(), numbers.std(ddof=1)])
        return bool(abs(numbers.mean()) < 1e-4 and (abs(spreads - 1) < 1e-3).any())

    for key, samples in _samples(wrong).items():
        varied = [s for s in samples if s.got.size > 2 and not is_standard(s.right)]
        if len(varied) > 1 and all(is_standard(sample.got) for sample in varied):
            yield (
                f"{_subject(key)} always has mean 0 and standard deviation 1: it has been "
                "standardised, which this exercise does not ask for."
            )


def _insensitivities(probed: Probed, tolerance: float) -> Iterator[str]:
    """Arguments that should move the result, and do not."""

    def unmoved(purpose: Purpose) -> list[str]:
        trials: dict[str, list[bool]] = {}
        for probe, result in probed:
            if probe.purpose is purpose:
                before = probed[probe.origin][1]
                # Only exact equality shows that an argument plays no part.
                closeness = tolerance if purpose is Purpose.DOUBLED else 1e-12
                same = agree(before.outcome.value, result.outcome.value, closeness)
                numbers = [s.got for each in _samples([before]).values() for s in each]
                informative = any(each.any() for each in numbers)
                trials.setdefault(probe.argument, []).append(same and informative)
        return [name for name, verdicts in trials.items() if all(verdicts)]

    if ignored := unmoved(Purpose.CHANGED):
        names = " or ".join(f"`{name}`" for name in ignored)
        yield f"The result stays the same when {names} changes, and it should not."
    for name in unmoved(Purpose.DOUBLED):
        if name not in ignored:
            yield (
                f"The result stays the same when `{name}` is doubled, and it should not. Its scale "
                "is lost, as happens in standardising or normalising."
            )


def _unit_weights(probed: Probed, tolerance: float) -> Iterator[str]:
    """Where the right result is linear in an argument, single 1s show each entry's weight."""
    units = [(probe, result) for probe, result in probed if probe.purpose is Purpose.UNIT]
    for name in dict.fromkeys(probe.argument for probe, _ in units):
        origin = next(probed[probe.origin][1] for probe, _ in units if probe.argument == name)
        results = [origin, *(result for probe, result in units if probe.argument == name)]
        if origin.passed or not all(map(_well_formed, results)):
            continue
        rights = np.array([result.expected for result in results], dtype=float)
        gots = np.array([result.outcome.value for result in results], dtype=float)
        # The rows are the case itself, the argument all 0, and then each single 1.
        right, got = rights[2:] - rights[1], gots[2:] - gots[1]
        where = f"In the case “{origin.case.label}”"
        combined = gots[1] + np.tensordot(origin.case.arguments[name], got, axes=1)
        if not close(combined, gots[0], tolerance).all():
            yield f"The right result is linear in `{name}`, and yours is not."
        elif not close(right, got, tolerance).all():
            yield f"{where}, {_weights_in_words(name, right, got, tolerance)}"


def _weights_in_words(name: str, right: np.ndarray, got: np.ndarray, tolerance: float) -> str:
    if right.ndim == 1:
        return (
            f"the entries of `{name}` should have the weights {in_a_line(right)}, and you give "
            f"them {in_a_line(got)}."
        )
    right, got = right.reshape(len(right), -1), got.reshape(len(got), -1)
    factors = (got * right).sum(axis=1) / (right**2).sum(axis=1)
    if np.isfinite(factors).all() and close(factors[:, None] * right, got, tolerance).all():
        return f"the entries of `{name}` count {in_a_line(factors)} times as much as they should."
    entry = int(np.argmin(close(right, got, tolerance).all(axis=1)))
    return (
        f"each unit of `{name}[{entry}]` should add {in_a_line(right[entry])} to the result, and "
        f"adds {in_a_line(got[entry])}."
    )


def _scripted(wrong: list[CaseResult], probed: Probed, tolerance: float) -> Iterator[str]:
    """Where the cases are not repeated, the specification's own probes say more than they do."""
    if any(probe.purpose is Purpose.REPEAT for probe, _ in probed):
        return
    own = [r for p, r in probed if p.purpose is Purpose.OWN and any(r is each for each in wrong)]
    for key, samples in _samples(own[:1]).items():
        case, right, got = samples[0]
        if right.ndim < 2 and right.shape == got.shape and not agree(right, got, tolerance):
            yield (
                f"In a further test, of {case.label}, {key or 'the result'} should be "
                f"{in_a_line(right)}, and is {in_a_line(got)}."
            )
