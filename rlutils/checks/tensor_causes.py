"""The mistakes that any answer on tensors can make, named from its values and gradients."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rlutils.checks.attempts import Kind
from rlutils.checks.causes import BROADCAST, BROKEN_GRAPH, FLIPPED_SIGN, MISSING_DETACH, Cause
from rlutils.checks.comparing import agree, as_numbers
from rlutils.checks.results import CaseResult
from rlutils.checks.trials.tensors import LEFT_FOR_NUMPY, TensorTrial, gradient_key

_CUTS = (
    "`.item()`, `float(...)`, NumPy, `torch.tensor(...)` and `.detach()` all keep a number and "
    "forget where it came from."
)


def tensor_causes(
    trial: TensorTrial, results: Sequence[CaseResult], tolerance: float
) -> list[Cause]:
    if any(r.raw.kind is Kind.RETURNED and r.raw.value == LEFT_FOR_NUMPY for r in results):
        advice = "NumPy cannot pass a gradient on. Use PyTorch's own functions throughout."
        return [Cause(BROKEN_GRAPH, f"{LEFT_FOR_NUMPY} {advice}")]
    usable = [r for r in results if not r.case.edge and _has_every_part(r)]
    return list(_Evidence(trial, usable, tolerance).causes()) if usable else []


def _has_every_part(result: CaseResult) -> bool:
    """The observations come from beside the student's code, and may be anything."""
    facts = result.outcome.value
    return result.returned and isinstance(facts, dict) and facts.keys() == result.expected.keys()


class _Evidence:
    def __init__(self, trial: TensorTrial, results: list[CaseResult], tolerance: float) -> None:
        self.trial, self.results, self.tolerance = trial, results, tolerance
        self.wrong = [r for r in results if not self._has_values(r, r.outcome.value)]

    def causes(self) -> Iterator[Cause]:
        broadcasts = bool(self.wrong) and all(map(self._broadcasts, self.wrong))
        if broadcasts:
            yield Cause(
                BROADCAST,
                "A tensor of shape (T,) meets one of shape (T, 1). That gives a T × T table, which "
                "pairs every entry with every other. Drop the extra axis with `.squeeze(-1)`.",
            )
        flipped = bool(self.wrong) and all(self._is_negated(r, broadcasts) for r in self.results)
        if flipped:
            yield Cause(
                FLIPPED_SIGN,
                "The result is minus the right one, so an optimiser would push the other way. "
                "Optimisers minimise: a loss is minus what should grow.",
            )
        if names := self._astray(self.trial.constant, sign=1):
            yield Cause(
                MISSING_DETACH,
                f"A gradient flows into {names}, so a step would also change whatever computed "
                "that. It is a constant here: use `.detach()`.",
            )
        yield from self._broken_graph(sign=-1 if flipped else 1, comparable=not broadcasts)

    def _broken_graph(self, sign: int, comparable: bool) -> Iterator[Cause]:
        names = self._astray(self.trial.differentiable, sign)
        values_fit = comparable and (sign < 0 or not self.wrong)
        has_no_graph = not any(r.raw.value.get("has a graph") is True for r in self.results)
        varies = len({repr(r.outcome.value[self.trial.results[0]]) for r in self.results}) > 1
        if names and has_no_graph and (values_fit or varies):
            yield Cause(BROKEN_GRAPH, f"No gradient reaches {names}. {_CUTS}")
        elif names and values_fit and all(map(self._has_finite_gradients, self.results)):
            lost = f"Some or all of the gradient is lost on its way back to {names}."
            yield Cause(BROKEN_GRAPH, f"{lost} {_CUTS}")

    def _astray(self, names: Sequence[str], sign: int) -> str:
        """Those of these arguments whose gradient is ever wrong."""

        def is_wrong(key: str, result: CaseResult) -> bool:
            facts = result.outcome.value
            return key in facts and not self._agree(sign, result.expected[key], facts[key])

        wrong = (n for n in names if any(is_wrong(gradient_key(n), r) for r in self.results))
        return " and ".join(f"`{name}`" for name in wrong)

    def _has_finite_gradients(self, result: CaseResult) -> bool:
        slopes = (result.outcome.value.get(gradient_key(n), 0) for n in self.trial.differentiable)
        return all(each is not None and np.isfinite(each).all() for each in map(as_numbers, slopes))

    def _broadcasts(self, result: CaseResult) -> bool:
        """A table of pairs may be meant. Then the answer cannot do without it."""
        mended = result.raw.value.get("without broadcast")
        return isinstance(mended, dict) and all(
            getattr(as_numbers(mended.get(name)), "shape", None) == np.shape(result.expected[name])
            for name in self.trial.results
        )

    def _is_negated(self, result: CaseResult, mended: bool) -> bool:
        values = result.raw.value.get("without broadcast") if mended else None
        return self._has_values(result, values or result.outcome.value, sign=-1)

    def _has_values(self, result: CaseResult, values: Any, sign: int = 1) -> bool:
        return isinstance(values, dict) and all(
            self._agree(sign, result.expected[name], values.get(name))
            for name in self.trial.results
        )

    def _agree(self, sign: int, expected: Any, got: Any) -> bool:
        numbers = as_numbers(expected)
        return agree(expected if numbers is None else sign * numbers, got, self.tolerance)
