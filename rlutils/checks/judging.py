"""Judge an answer's outcomes against a recording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rlutils.checks.attempts import PROBE, Kind, Outcome, attempt
from rlutils.checks.causes import Cause
from rlutils.checks.comparing import agree
from rlutils.checks.diagnosing import Diagnosis, diagnose
from rlutils.checks.plain import count_numbers
from rlutils.checks.recordings import RecordedCase, Recording, trial_named
from rlutils.checks.results import CaseResult, result_of
from rlutils.checks.trials import Answer, Arguments


@dataclass(frozen=True)
class Verdict:
    recording: Recording
    results: list[CaseResult]
    probed: Sequence[Outcome] = ()
    """The outcomes of the recording's first probes."""

    @property
    def outcomes(self) -> list[Outcome]:
        return [result.outcome for result in self.results]

    @property
    def passes(self) -> list[bool]:
        return [result.passed for result in self.results]

    @property
    def passed(self) -> bool:
        return all(self.passes)

    @property
    def open(self) -> bool:
        return all(outcome.kind is Kind.OPEN for outcome in self.outcomes)

    @property
    def unrepaired(self) -> bool:
        """In a bug hunt, whether the code still does what it did when it was handed out."""
        bug, tolerance = self.recording.bug, self.recording.tolerance
        return (
            bool(bug)
            and all(
                was.kind is now.kind
                and (now.kind is Kind.RAISED or agree(was.value, now.value, tolerance))
                for was, now in zip(bug, self.outcomes, strict=True)
            )
            and not self.passed
        )

    @property
    def stopped(self) -> bool:
        return any(outcome.kind is Kind.STOPPED for outcome in self.outcomes)

    @property
    def failures(self) -> list[tuple[RecordedCase, Outcome]]:
        return [(result.case, result.outcome) for result in self.results if not result.passed]

    @property
    def smallest_failure(self) -> tuple[RecordedCase, Outcome]:
        return min(self.failures, key=lambda failure: count_numbers(failure[0].arguments))

    @property
    def probes_wanted(self) -> list[Arguments]:
        """Further inputs to run the answer on, if it has failed in a way that they can explain."""
        if self.passed or self.open or self.stopped or not self.recording.probes:
            return []
        probes = self.recording.probes[len(self.probed) :]
        # The catalogued probes come first. The others only describe what those cannot name.
        wanted = [probe for probe in probes if probe.catalogued]
        if not (wanted or self.diagnosis.causes):
            wanted = probes
        return [probe.case.arguments | {PROBE: True} for probe in wanted]

    def with_probes(self, outcomes: Sequence[Outcome]) -> "Verdict":
        return replace(self, probed=[*self.probed, *outcomes])

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.recording, self.results, self.probed)

    @property
    def mistake(self) -> Cause | None:
        """All the mistakes that were recognised, as one."""
        if causes := self.diagnosis.causes:
            return Cause("; ".join(c.name for c in causes), " ".join(c.message for c in causes))
        return None


def judge(recording: Recording, outcomes: Sequence[Outcome]) -> Verdict:
    """Judge raw outcomes, one for each of the recording's cases."""
    trial, pairs = trial_named(recording.trial), zip(recording.cases, outcomes, strict=True)
    return Verdict(recording, [result_of(c, o, trial, recording.tolerance) for c, o in pairs])


def judge_and_probe(
    recording: Recording, run: Callable[[list[Arguments]], list[Outcome]]
) -> Verdict:
    """`run` gives an outcome for each of its inputs."""
    verdict = judge(recording, run([case.arguments for case in recording.cases]))
    while probes := verdict.probes_wanted:
        verdict = verdict.with_probes(run(probes))
    return verdict


def judge_here(recording: Recording, answer: Answer) -> Verdict:
    """Run and judge an answer in this process, which must trust it."""
    trial = trial_named(recording.trial)
    return judge_and_probe(
        recording, lambda inputs: [attempt(answer, trial, each) for each in inputs]
    )
