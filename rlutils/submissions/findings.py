"""What there is to say about one answer in a saved notebook, for `check` and `grade` alike."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rlutils.checks.attempts import Kind, Outcome
from rlutils.checks.explaining import diagnosis
from rlutils.checks.judging import Verdict
from rlutils.submissions.child import undefined
from rlutils.submissions.differences import lacks_a_library, may_differ_in_jupyter
from rlutils.submissions.program import Program
from rlutils.submissions.session import Run
from rlutils.submissions.statements import Role
from rlutils.submissions.statuses import Status
from rlutils.submissions.surroundings import (
    looks_for_files,
    looks_for_libraries,
    reads_the_environment,
    sets_the_environment,
)

_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
_IN_DOUBT = "It could not be run as Jupyter ran it, so a person has to mark it"


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str
    doubt: bool = False
    """The student may have seen something else, so no number can be given."""
    provisional: bool = False
    """A library that is installed later may settle the doubt."""


def doubt_about(program: Program, name: str, run: Run, told: Run | None = None) -> Finding | None:
    """Why a failure in `run` may not be the student's. Only the words of `told` are quoted."""
    if name not in program.answered and all(each.open for each in run.verdicts[name].values()):
        return None
    return (
        _went_otherwise(program, name, run, told)
        or _adapts_to_the_machine(program, name)
        or _passed_when_saved(program, name, run, told)
    )


def _went_otherwise(program: Program, name: str, run: Run, told: Run | None) -> Finding | None:
    gaps = program.bearing_on([name]).intersection(run.gaps)
    errors = [outcome.value for outcome in _raised(run, name) if may_differ_in_jupyter(outcome)]
    # Whatever the guess at what bears on the answer, a missing name is plain evidence.
    missing = {m[1] for outcome in _raised(run, name) if (m := _UNDEFINED.match(outcome.value))}
    left_out = {at for each in missing for at in program.binders[each] if at not in run.statements}
    if not (gaps or errors or left_out):
        return None
    provisional = any(map(lacks_a_library, [*errors, *(run.gaps[at] for at in gaps)]))
    if gaps or left_out:
        return _in_doubt(_did_not_work(program, min(gaps or left_out), told), provisional)
    said = sorted(_raised(told, name), key=may_differ_in_jupyter, reverse=True)
    cause = f"It raised {said[0].value}" if said else "It needs something that is missing here"
    return _in_doubt(cause, provisional)


def _adapts_to_the_machine(program: Program, name: str) -> Finding | None:
    """Code that carries on without what it misses leaves no error to go by."""
    sets_its_own = any(map(sets_the_environment, program.code_cells))
    for at in sorted(program.bearing_on([name])):
        statement = program.statements[at]
        cause = f"It fails here, and `{statement.first_line}` depends on which"
        if statement.fits(looks_for_libraries):
            return _in_doubt(f"{cause} libraries are installed", provisional=True)
        if statement.fits(looks_for_files):
            return _in_doubt(f"{cause} files there are")
        if statement.fits(reads_the_environment) and not sets_its_own:
            return _in_doubt(f"{cause} environment variables are set")
    return None


def _passed_when_saved(program: Program, name: str, run: Run, told: Run | None) -> Finding | None:
    """The saved ✓ may be older than the answer, so it counts only if the machine may be why."""
    checks = (cell for cell in program.cells if "check" in cell.source and name in cell.source)
    if not any(f"✓ `{name}`" in str(cell.outputs) for cell in checks):
        return None
    verdicts = list((told or run).verdicts.get(name, {}).values())
    if any(each.passed for each in verdicts):
        return None  # The visible cases pass here too.
    saved = "Its check had passed when the notebook was saved, and fails here"
    # Libraries differ by version, machines in speed, and IPythons in how deep calls may nest.
    unexplained = (o for each in verdicts if not each.mistake for _, o in each.failures)
    for outcome in unexplained:
        if outcome.kind in (Kind.RAISED, Kind.STOPPED) and not _UNDEFINED.match(outcome.value):
            return _in_doubt(f"{saved}: {outcome.value}" if told else saved)
    if run.gaps:
        provisional = any(map(lacks_a_library, run.gaps.values()))
        return _in_doubt(f"{saved}. {_did_not_work(program, min(run.gaps), told)}", provisional)
    for statement in (program.statements[at] for at in sorted(program.bearing_on([name]))):
        if statement.role is Role.OTHER:
            return _in_doubt(f"{saved}. It depends on what `{statement.first_line}` gives")
    return None


def _did_not_work(program: Program, at: int, told: Run | None) -> str:
    reason = f": {told.gaps[at]}" if told and at in told.gaps else ""
    return f"`{program.statements[at].first_line}` did not work here{reason}"


def _in_doubt(cause: str, provisional: bool = False) -> Finding:
    sentence = cause if cause.endswith((".", "?")) else f"{cause}."
    return Finding(Status.ERROR, f"{_IN_DOUBT}. {sentence}", doubt=True, provisional=provisional)


def describe(program: Program, verdict: Verdict, shown: Verdict | None, told: Run) -> Finding:
    """Describe a failure. Nothing that the child said is taken from `verdict`."""
    name = verdict.recording.name
    errors = [o.value for _, o in (shown.failures if shown else ()) if o.kind is Kind.RAISED]
    if is_absent(verdict) and (reason := unusable(program, name)):
        return Finding(Status.ERROR, reason[1])
    if verdict.open:
        if name not in program.answered:
            return Finding(Status.UNANSWERED, "Not answered.")
        return Finding(
            Status.ERROR, "It, or an exercise that it calls, raises NotImplementedError."
        )
    if is_absent(verdict) and not program.binders[name]:
        return Finding(Status.ERROR, f"The notebook defines no function called `{name}`.")
    if verdict.stopped:
        stop = next(each for each in verdict.outcomes if each.kind is Kind.STOPPED)
        return Finding(Status.STOPPED, stop.value)
    if shown is None or shown.passed:
        labels = "; ".join(dict.fromkeys(case.label for case, _ in verdict.failures))
        passes = "It passes the visible cases, but not other" if shown else "It fails"
        return Finding(Status.WRONG, f"{passes} inputs of these kinds: {labels}.")
    message = diagnosis(shown)
    broken = program.bearing_on([name]).intersection(told.errors)
    if errors and broken and not shown.mistake:
        line, error = program.statements[min(broken)].first_line, told.errors[min(broken)]
        return Finding(Status.ERROR, f"{message}. Before that, `{line}` failed: {error}")
    if any(error.startswith("MemoryError") for error in errors):
        return Finding(Status.STOPPED, "It ran out of memory.")
    return Finding(Status.STOPPED if shown.stopped else Status.WRONG, message)


def is_absent(verdict: Verdict) -> bool:
    """Whether there was only a stub to call, or nothing at all."""
    first = verdict.outcomes[0]
    is_undefined = first.kind is Kind.RAISED and first.value == undefined(verdict.recording.name)
    return verdict.open or is_undefined


def unusable(program: Program, name: str) -> tuple[str, str] | None:
    """The last text that looks like an answer for `name` but cannot run, and the reason."""
    for at in reversed(program.binders[name]):
        if (statement := program.statements[at]).error:
            return statement.source, f"Its cell has a syntax error: {statement.error}"
    for cell in reversed(program.cells):
        if cell.kind != "code" and re.search(rf"\bdef[ \t]+{name}\b", cell.source):
            return cell.source, "It stands in a text cell. Change the cell's type to Code."
    return None


def _raised(run: Run | None, name: str) -> Iterator[Outcome]:
    for verdict in run.verdicts.get(name, {}).values() if run else ():
        yield from (each for _, each in verdict.failures if each.kind is Kind.RAISED)
