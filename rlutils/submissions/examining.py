"""Judge the answers of a saved notebook as its author saw them, for `grade`, `check` and `train`.

A shortcut is tried first, and counts only where it passes. Before an answer loses anything, all
the student's cells have run.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rlutils.checks.judging import Verdict
from rlutils.checks.recordings import Recording, load_recording
from rlutils.submissions.findings import Finding, describe, doubt_about, is_absent
from rlutils.submissions.session import Moment, Run, Session
from rlutils.submissions.statuses import Status

Recordings = Callable[[str], Recording]


@dataclass(frozen=True)
class Examined:
    finding: Finding
    moment: Moment
    """When the answer stood best."""
    verdict: Verdict | None = None
    """On the cases that count. None if the notebook took too long to get that far."""
    shown: Verdict | None = None
    """On the visible cases, in a child that has seen no others."""


def share_passed(verdict: Verdict) -> float:
    return sum(verdict.passes) / len(verdict.passes)


def examine(
    session: Session,
    visible: Recordings = load_recording,
    hidden: Recordings | None = None,
    worth: Callable[[Verdict], float] = share_passed,
) -> dict[str, Examined]:
    """Without `hidden` cases, the visible ones count."""
    program = session.program
    recordings = {name: (hidden or visible)(name) for name in program.exercises}
    examined = {}

    def accept(run: Run, names: Iterable[str]) -> None:
        for name in filter(run.passed, names):
            moment, verdict = max(run.verdicts[name].items())
            examined[name] = Examined(Finding(Status.CORRECT, "Correct."), moment, verdict)
            del recordings[name]

    def is_worth_another_run() -> bool:
        return any(map(program.may_answer, recordings))

    shortcut, everything = program.shortcut(), program.everything()
    hurried = program.answered if shortcut != everything else ()
    run = session.play(Run(shortcut, dict(recordings), hurried=hurried))
    # An error among what an answer needs suggests that the shortcut has left something out.
    accept(run, [n for n in run.recordings if not program.bearing_on([n]) & run.errors.keys()])
    if shortcut != everything and is_worth_another_run():
        run = session.play(Run(everything, dict(recordings)))
    accept(run, list(recordings))
    runs = [run]
    if run.went_past_an_error and is_worth_another_run():
        runs.append(session.play(Run(run.statements, dict(recordings), strict=True)))
        accept(runs[-1], list(recordings))
    if all(run.is_over for run in runs):
        examined |= _explain(session, runs, list(recordings), visible if hidden else None, worth)
    too_long = Finding(Status.ERROR, "The notebook takes too long to run.", doubt=True)
    return {n: examined.get(n, Examined(too_long, session.end)) for n in program.exercises}


def _explain(
    session: Session,
    runs: list[Run],
    failed: list[str],
    visible: Recordings | None,
    worth: Callable[[Verdict], float],
) -> dict[str, Examined]:
    program, examined = session.program, {}
    best = {name: _best(runs, name, worth) for name in failed}
    for run in runs:
        moments = {name: moment for name, (chosen, moment) in best.items() if chosen is run}
        verdicts = {name: run.verdicts[name][moment] for name, moment in moments.items()}
        told = run
        if visible:
            # Words from a child that has seen hidden inputs could carry them to the student.
            cases = {
                name: visible(name)
                for name, verdict in verdicts.items()
                if not (verdict.open or verdict.stopped) or doubt_about(program, name, runs[0])
            }
            # If it is slow here as well, this machine may be why, and the doubt stands.
            stopped = [name for name in cases if verdicts[name].stopped]
            again = Run(run.statements, cases, run.strict, only_at=moments, hurried=stopped)
            told = session.play(again)
        for name, verdict in verdicts.items():
            shown = next(iter(told.verdicts.get(name, {}).values()), None) if visible else verdict
            finding = doubt_about(program, name, runs[0], told)
            finding = finding or describe(program, verdict, shown, told)
            examined[name] = Examined(finding, moments[name], verdict, shown)
    return examined


def _best(runs: list[Run], name: str, worth: Callable[[Verdict], float]) -> tuple[Run, Moment]:
    """Among equals, the last check: that is what the student saw. Then, as IPython would run."""

    def merit(candidate: tuple[Run, Moment]) -> tuple[object, ...]:
        run, moment = candidate
        verdict = run.verdicts[name][moment]
        at_a_check = moment.statement in run.statements
        return worth(verdict), not is_absent(verdict), at_a_check, moment, run.strict

    return max(((run, moment) for run in runs for moment in run.verdicts[name]), key=merit)
