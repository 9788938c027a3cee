"""One outcome held against its case."""

from typing import Any, NamedTuple

import numpy as np

from rlutils.checks.attempts import ITERATOR, Kind, Outcome
from rlutils.checks.comparing import agree
from rlutils.checks.plain import to_plain
from rlutils.checks.recordings import RecordedCase
from rlutils.checks.trials import Arguments, Rejected, Trial

ITERATOR_RETURNED = (
    "It returned an iterator, as `reversed`, `map` and generators do. That cannot be indexed, and "
    "is empty after one use. Return an array or a list."
)


class CaseResult(NamedTuple):
    case: RecordedCase
    raw: Outcome
    outcome: Outcome
    """With the trial's facts in place of what the answer returned."""
    passed: bool

    @property
    def expected(self) -> Any:
        return self.case.accepted[0]

    @property
    def returned(self) -> bool:
        return self.outcome.kind is Kind.RETURNED


def result_of(case: RecordedCase, raw: Outcome, trial: Trial, tolerance: float) -> CaseResult:
    if isinstance(raw.value, dict) and raw.value.keys() == {ITERATOR}:
        # An iterator can stand for a tuple, which is only ever unpacked, but not for an array.
        if trial.returns_tuple or isinstance(case.accepted[0], list):
            raw = raw._replace(value=raw.value[ITERATOR])
        else:
            raw = raw._replace(kind=Kind.REJECTED, value=ITERATOR_RETURNED)
    outcome = measured(trial, case.arguments, raw)
    return CaseResult(case, raw, outcome, is_right(case, outcome, tolerance))


def is_right(case: RecordedCase, outcome: Outcome, tolerance: float) -> bool:
    return outcome.kind is Kind.RETURNED and any(
        agree(expected, outcome.value, tolerance) for expected in case.accepted
    )


def measured(trial: Trial, arguments: Arguments, outcome: Outcome) -> Outcome:
    """Replace what the answer returned with the facts that the trial draws from it."""
    if outcome.kind is not Kind.RETURNED or type(trial).measure is Trial.measure:
        return outcome
    try:
        with np.errstate(all="ignore"):
            return outcome._replace(value=to_plain(trial.measure(arguments, outcome.value)))
    except Rejected as objection:
        complaint = str(objection)
    except Exception:
        complaint = "Its result does not have the form that the exercise asks for."
    return outcome._replace(kind=Kind.REJECTED, value=complaint)
