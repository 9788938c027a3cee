"""Work out what is wrong with a failing answer. Nothing is claimed that was not observed."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from rlutils.checks import observing
from rlutils.checks.attempts import CHANGED_ARGUMENT, Kind, Outcome
from rlutils.checks.causes import IN_PLACE, INTEGERS, Cause
from rlutils.checks.comparing import agree, as_numbers, paired_parts
from rlutils.checks.plain import count_numbers, identical
from rlutils.checks.recognising import Recognition, recognise_slips
from rlutils.checks.recordings import Purpose, RecordedMistake, Recording, trial_named
from rlutils.checks.results import ITERATOR_RETURNED, CaseResult, is_right, result_of
from rlutils.checks.tensor_causes import tensor_causes
from rlutils.checks.translating import translated
from rlutils.checks.trials import Trial
from rlutils.checks.trials.tensors import TensorTrial, TorchTrial

RANDOM = Cause(
    "a result that varies",
    "The same arguments gave two different results. Draw nothing at random that the exercise "
    "does not ask for, and keep nothing from one call to the next.",
)


@dataclass(frozen=True)
class Diagnosis:
    causes: list[Cause] = field(default_factory=list)
    """The mistakes that were recognised."""
    remarks: list[str] = field(default_factory=list)
    """What was seen of the failures that those do not account for."""
    complete: bool = False
    """Whether the causes account for every failure."""


def diagnose(
    recording: Recording, results: list[CaseResult], probed: Sequence[Outcome]
) -> Diagnosis:
    if all(result.passed for result in results):
        return Diagnosis()
    for mistake in recording.mistakes:
        if _behaves_like(mistake, results, recording.tolerance):
            return Diagnosis([Cause(mistake.name, mistake.message)], complete=True)
    # Results may hold anything, and their arithmetic overflows freely.
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return _Examination(recording, results, probed).diagnosis()


def _behaves_like(mistake: RecordedMistake, results: list[CaseResult], tolerance: float) -> bool:
    return all(
        is_right(result.case, known, tolerance)
        if result.passed
        else known.kind is result.outcome.kind
        and agree(known.value, result.outcome.value, tolerance)
        for known, result in zip(mistake.outcomes, results, strict=True)
    )


class _Examination:
    def __init__(self, recording: Recording, results: list[CaseResult], probed: Sequence[Outcome]):
        self.recording, self.results = recording, results
        self.trial, self.tolerance = trial_named(recording.trial), recording.tolerance
        finished = probed and not any(outcome.kind is Kind.STOPPED for outcome in probed)
        self.probes = [
            (probe, result_of(probe.case, outcome, self.trial, self.tolerance))
            for probe, outcome in (zip(recording.probes, probed, strict=False) if finished else ())
        ]
        self.repeats = [result for probe, result in self.probes if probe.purpose is Purpose.REPEAT]
        self.catalogued = [result for probe, result in self.probes if probe.catalogued]
        self.special = {label for s in recording.symptoms if not s.passes for label in s.fails}

    def diagnosis(self) -> Diagnosis:
        recognition = Recognition([], [result.passed for result in self.catalogued])
        noticed = self._noticed_by_trial()
        if self._is_random():
            return Diagnosis(noticed or [RANDOM])
        if self.recording.table and self.catalogued:
            recognition = recognise_slips(
                self.recording.table, self.catalogued, self.tolerance, self.special
            )
        noticed += self._symptoms(recognition.explained)
        noticed += self._seen_in_tensors(recognition)
        general = list(self._general_causes(recognition.explained))
        causes = list({c.name: c for c in [*recognition.causes, *noticed, *general]}.values())
        pairs = zip(self.catalogued, recognition.explained, strict=True)
        unexplained = [result for result, explained in pairs if not explained]
        if not (self.repeats or causes):
            unexplained += [result for result in self.results if not result.passed]
        if noticed:
            unexplained = [result for result in unexplained if result.raw.kind is not Kind.RETURNED]
        if causes:
            # A student never sees the specification's own probes, so a cause must be enough there.
            unseen = [result for probe, result in self.probes if probe.purpose is Purpose.OWN]
            unexplained = [r for r in unexplained if all(r is not other for other in unseen)]
        if causes and not unexplained:
            strays = list(observing.stray_axes(self.catalogued))
            return Diagnosis(causes, strays, complete=all(recognition.explained))
        unexplained = unexplained or [result for result in self.results if not result.passed]
        unexplained.sort(key=lambda result: count_numbers(result.case.arguments))
        return Diagnosis(causes, list(dict.fromkeys(self._remarks(unexplained, bool(causes)))))

    def _is_random(self) -> bool:
        """Whether a case and its repeat differ although their arguments are the same."""
        return any(
            result.returned
            and repeat.returned
            and identical(result.case.arguments, repeat.case.arguments)
            and not agree(result.outcome.value, repeat.outcome.value, self.tolerance)
            for result, repeat in zip(self.results, self.repeats, strict=False)
        )

    def _symptoms(self, explained: list[bool]) -> list[Cause]:
        pairs = zip(self.catalogued, explained, strict=True)
        failing = {result.case.label for result, known in pairs if not known}
        return [
            Cause.parse(each.text)
            for each in self.recording.symptoms
            if failing.intersection(each.fails)
            and (each.passes not in failing if each.passes else failing <= self.special)
        ]

    def _noticed_by_trial(self) -> list[Cause]:
        own = [result for probe, result in self.probes if probe.purpose is Purpose.OWN]
        runs = [
            (result.case.arguments, result.raw.value)
            for result in (self.repeats or self.results) + own
            if result.raw.kind is Kind.RETURNED
        ]
        noticed = []
        try:
            for text in self.trial.notice(runs):
                noticed.append(Cause.parse(text))
        except Exception:
            pass  # The answer's result has the wrong form, which `measure` has reported.
        return noticed

    def _seen_in_tensors(self, recognition: Recognition) -> list[Cause]:
        """Only where the exercise's own slips, whose messages say more, leave a failure open."""
        if not isinstance(self.trial, TensorTrial):
            return []
        results = self.catalogued or self.results
        explained = recognition.explained or [result.passed for result in results]
        if all(known or result.case.edge for result, known in zip(results, explained, strict=True)):
            return []
        named = {cause.name for cause in recognition.causes}
        found = tensor_causes(self.trial, results, self.tolerance)
        return [cause for cause in found if cause.name not in named]

    def _general_causes(self, explained: list[bool]) -> Iterator[Cause]:
        """What separates a case from its repeat: integers, and the rules that probes overlook."""
        objections = [r.outcome.value for r in self.results if r.outcome.kind is Kind.REJECTED]
        changed = [text for text in objections if text.startswith(CHANGED_ARGUMENT)]
        if ITERATOR_RETURNED in objections:
            yield Cause("an iterator for an array", ITERATOR_RETURNED)
        if changed:
            advice = "`+=` and assignments to entries alter the caller's array, under any name."
            yield Cause(IN_PLACE, f"{changed[0]} {advice}")
            return
        why = "An array copied from integers, or made like them, cannot hold fractions."
        if isinstance(self.trial, TensorTrial):
            why = (
                "`@`, `dot` and `mean` need floats, and a tensor made like integers cannot hold "
                "fractions. Convert with `.float()`."
            )
        for result, repeat, known in zip(self.results, self.repeats, explained, strict=False):
            if names := self._integers_that_matter(result, repeat, known):
                verb = "holds" if len(names) == 1 else "hold"
                yield Cause(
                    INTEGERS,
                    f"It behaves differently when {' and '.join(names)} {verb} "
                    f"integers than on the same numbers as floats. {why}",
                )
                return

    def _integers_that_matter(
        self, result: CaseResult, repeat: CaseResult, known: bool
    ) -> list[str]:
        given, floats = result.case.arguments, repeat.case.arguments
        names = [f"`{name}`" for name in given if not identical(given[name], floats[name])]
        if result.passed or not repeat.returned:
            return []
        if result.outcome.kind is Kind.RAISED:
            return names
        on_floats, on_integers = (self._values(each.outcome.value) for each in (repeat, result))
        if not result.returned or agree(on_floats, on_integers, self.tolerance):
            return []
        # Two runs of an answer that draws random numbers differ too, so there must be more to it.
        return names if known or _lost_fractions(on_floats, on_integers) else []

    def _values(self, facts: object) -> object:
        """Without gradients, which a tensor of integers never has."""
        if isinstance(self.trial, TensorTrial) and isinstance(facts, dict):
            return {name: facts.get(name) for name in self.trial.results}
        return facts

    def _remarks(self, unexplained: list[CaseResult], has_causes: bool) -> Iterator[str]:
        """The first failure that gave no result, and what the wrong results have in common."""
        if failed := [result for result in unexplained if not result.returned]:
            yield _without_result(failed[0], self.trial)
        if wrong := [result for result in unexplained if result.returned]:
            if has_causes:
                yield f"That does not account for the case “{wrong[0].case.label}”."
            else:
                remarks = observing.remarks(wrong, self.catalogued, self.probes, self.tolerance)
                yield from remarks or [observing.difference(wrong[0], self.tolerance)]
        fine = [r for r in self.catalogued if all(r is not other for other in unexplained)]
        yield from observing.assumed_shapes(fine, unexplained)
        if not has_causes:
            yield from observing.where_it_fails(self.results)


def _without_result(result: CaseResult, trial: Trial) -> str:
    kind, text = result.outcome.kind, result.outcome.value
    if kind is Kind.RAISED:
        return translated(result.outcome, result.case.arguments, isinstance(trial, TorchTrial))
    if kind is Kind.OPEN:
        return f"On some inputs it reaches the `raise NotImplementedError()` in `{text}`."
    return text


def _lost_fractions(on_floats: object, on_integers: object) -> bool:
    pairs = ((as_numbers(a), as_numbers(b)) for _, a, b in paired_parts(on_floats, on_integers))
    return any(
        a is not None and b is not None and bool((a % 1 > 0).any() and (b % 1 == 0).all())
        for a, b in pairs
    )
