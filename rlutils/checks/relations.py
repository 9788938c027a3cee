"""Find a simple rule that turns the right results into an answer's, in the exercise's terms."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rlutils.checks.comparing import as_numbers, close
from rlutils.checks.recordings import RecordedCase

# A rule must hold on this many wrong results.
MIN_SAMPLES = 2

_REARRANGEMENTS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "is the right one transposed: its axes are in the reverse order": np.transpose,
    "has the right values in the reverse order": lambda right: right[::-1],
    "is the right one flattened into a vector": np.ravel,
    "lacks the first entry of the right one": lambda right: right[1:],
    "lacks the last entry of the right one": lambda right: right[:-1],
    "is only the first entry of the right one": lambda right: right[0],
    "is only the last entry of the right one": lambda right: right[-1],
    "is the sum of all the entries of the right one": np.sum,
    "is the mean of all the entries of the right one": np.mean,
    "is the right one summed along its first axis": lambda right: right.sum(axis=0),
    "is the right one averaged along its first axis": lambda right: right.mean(axis=0),
    "is the index of the largest entry of the right one": lambda right: right.argmax(axis=-1),
    "has the right values, but sorted": np.sort,
    "has the right sizes, but has lost its signs": np.abs,
    "is the right one with its negative entries set to 0": lambda right: right.clip(0),
    "is the right one clipped to between −1 and 1": lambda right: right.clip(-1, 1),
    "is the right one with its fractions cut off": np.trunc,
    "is the right one rounded to two decimals": lambda right: right.round(2),
    "is the right one rounded to three decimals": lambda right: right.round(3),
    "is the right one scaled to length 1": lambda right: right / np.linalg.norm(right),
    "is the right one scaled to a sum of 1": lambda right: right / right.sum(),
    "is the right one minus its mean": lambda right: right - right.mean(),
    "is the square of the right one": np.square,
    "is the square root of the right one": np.sqrt,
    "is the logarithm of the right one": np.log,
    "is the exponential of the right one": np.exp,
    "is 1 minus the right one": lambda right: 1 - right,
}


class Sample(NamedTuple):
    """One part of one result."""

    case: RecordedCase
    right: np.ndarray
    got: np.ndarray


def relation(subject: str, samples: Sequence[Sample], tolerance: float) -> str:
    """A sentence on `subject` that holds for all the samples, or nothing."""
    rules = _Rules(subject, samples, tolerance)
    if len(rules.wrong) < MIN_SAMPLES:
        return ""
    kinds = rules.copies(), rules.rearrangements(), rules.factors(), rules.offsets()
    return next(itertools.chain(*kinds), "")


def quantities(case: RecordedCase) -> dict[str, np.ndarray]:
    """The numbers that a case has names for."""
    found: dict[str, object] = {}
    for name, value in case.arguments.items():
        found[f"`{name}`"] = value
        if isinstance(value, float):
            found[f"(1 − `{name}`)"] = 1 - value
        elif isinstance(value, list) or np.ndim(value) > 0:
            found[f"`len({name})`"] = len(value)
            found[f"(`len({name})` − 1)"] = len(value) - 1
            if isinstance(value, np.ndarray) and value.ndim > 1:
                found[f"`{name}.shape[-1]`"] = value.shape[-1]
                found[f"`{name}.size`"] = value.size
    numbers = {name: as_numbers(value) for name, value in (found | case.steps).items()}
    return {name: value for name, value in numbers.items() if value is not None}


class _Factor(NamedTuple):
    """The result, less the argument `start`, is off by constant × name ** power."""

    start: str
    name: str
    power: int
    constant: float


class _Rules:
    def __init__(self, subject: str, samples: Sequence[Sample], tolerance: float) -> None:
        self.subject, self.samples, self.tolerance = subject, samples, tolerance
        self.wrong = [s for s in samples if not self._same(s.right, s.got)]
        self.terms = {id(s): quantities(s.case) for s in samples}
        self.names = list(dict.fromkeys(name for terms in self.terms.values() for name in terms))

    def copies(self) -> Iterator[str]:
        if all(not sample.got.any() for sample in self.samples):
            yield f"{self.subject} is 0 whatever the input."
        for name in self.names:
            if self._holds(lambda s, name=name: self.terms[id(s)][name]):
                yield f"{self.subject} is just {name}: the rest of the formula has no effect on it."

    def rearrangements(self) -> Iterator[str]:
        for words, rearranged in _REARRANGEMENTS.items():
            if self._holds(lambda s, rearranged=rearranged: rearranged(s.right)):
                yield f"{self.subject} {words}."

    def factors(self) -> Iterator[str]:
        """Of the whole result, or of its change from an argument such as θ."""
        first = self.wrong[0]
        terms = self.terms[id(first)]
        like_result = [
            name
            for name in first.case.arguments
            if np.shape(terms.get(f"`{name}`", ())) == first.right.shape
        ]
        readings = [("", 1), *itertools.product(self.names, (1, -1, 2, -2))]
        fits = [
            _Factor(start, name, power, constant)
            for name, power in readings
            for start in ["", *like_result[:1]]
            if (constant := self._constant(start, name, power))
        ]
        # A bare constant is the simplest reading. After it, a term that needs no constant.
        for fit in sorted(fits, key=lambda fit: (bool(fit.name), fit.constant != 1)):
            subject = f"The change from `{fit.start}`" if fit.start else self.subject
            yield f"{subject} {_times(fit.constant, fit.name, fit.power)}"

    def offsets(self) -> Iterator[str]:
        for name, sign in itertools.product(self.names, (1, -1)):
            if self._holds(
                lambda s, name=name, sign=sign: s.right + sign * self.terms[id(s)][name]
            ):
                yield f"{self.subject} is the right one {'plus' if sign > 0 else 'minus'} {name}."
        first = self.wrong[0]
        if first.got.shape == first.right.shape and first.got.size:
            gap = float(np.mean(first.got - first.right))
            if self._holds(lambda s: s.right + gap):
                more = "more" if gap > 0 else "less"
                yield f"{self.subject} is always {abs(gap):.4g} {more} than the right one."

    def _constant(self, start: str, name: str, power: int) -> float:
        """The constant with which this reading fits, or 0."""

        def origin(sample: Sample) -> np.ndarray | float:
            return self.terms[id(sample)][f"`{start}`"] if start else 0.0

        def scaled(sample: Sample) -> np.ndarray:
            term = self.terms[id(sample)][name] ** power if name else 1.0
            return (sample.right - origin(sample)) * term

        try:
            unit, got = scaled(self.wrong[0]), self.wrong[0].got - origin(self.wrong[0])
            constant = float(f"{np.vdot(got, unit) / np.vdot(unit, unit):.5g}")
        except (KeyError, ValueError):
            return 0
        constant = round(constant, 3) if abs(abs(constant) - 1) < self.tolerance else constant
        fits = np.isfinite(constant) and self._holds(lambda s: origin(s) + constant * scaled(s))
        return constant if fits else 0

    def _holds(self, predict: Callable[..., np.ndarray]) -> bool:
        """Wherever the rule can be evaluated, which must include enough of the wrong results."""
        confirmed = 0
        for sample in self.samples:
            try:
                predicted = np.asarray(predict(sample), dtype=float)
            except KeyError:
                continue  # Long cases record no steps.
            except (ValueError, IndexError):
                return False
            if not self._same(predicted, sample.got):
                return False
            confirmed += not self._same(sample.right, sample.got)
        return confirmed >= max(MIN_SAMPLES, len(self.wrong) / 2)

    def _same(self, first: np.ndarray, second: np.ndarray) -> bool:
        return first.shape == second.shape and bool(close(first, second, self.tolerance).all())


def _times(constant: float, name: str, power: int) -> str:
    if not name and constant == -1:
        return "has the right size and the wrong sign."
    advice = "Look for a missing or extra factor."
    if not name:
        return f"is {constant:.4g} times the right one. {advice}"
    how = (
        f"{'multiplied' if power > 0 else 'divided'} by "
        f"{'the square of ' if abs(power) > 1 else ''}{name}"
    )
    size = "" if constant == 1 else f"{constant:.4g} times "
    return f"is {size}the right one {how}. {advice}"
