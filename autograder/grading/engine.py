"""Mark one submission: its answers run in a child process, and are judged in this one."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autograder.assignments import Task, load_assignment
from autograder.credit import share_earned
from autograder.grading.results import Job, Mark, Result, notebook_version
from autograder.grading.written import mark_written
from autograder.recording import hidden_recording, visible_recording
from autograder.sandbox.launching import confined_launcher
from autograder.specification import Exercise, specifications
from rlutils.checks.attempts import Kind
from rlutils.checks.explaining import failure_html
from rlutils.checks.judging import Verdict
from rlutils.checks.notebook_file import UnreadableNotebook, read_cells
from rlutils.errors import CourseError
from rlutils.submissions.findings import after_running, without_running
from rlutils.submissions.program import Program
from rlutils.submissions.session import Launcher, Session, unconfined_child

MAX_CODE_SHOWN = 20_000
_SCIPY = ("scipy.special", "scipy.linalg", "scipy.signal", "scipy.stats")
_scipy_users = itertools.count()


def grade(job: Job, trusted: bool = False, private: Sequence[Path] = ()) -> Result:
    """Student code is confined unless `trusted`, and can never read the `private` folders."""
    if job.version != notebook_version(job.notebook):
        raise CourseError(f"it has another version of the course's notebook {job.notebook}.")
    assignment = load_assignment(job.notebook)
    try:
        if job.content is None:
            raise UnreadableNotebook("none of the files handed in for it is this notebook")
        cells = read_cells(job.content)
    except UnreadableNotebook as cause:
        message = f"The notebook could not be graded: {cause}."
        marks = [Mark(task.name, "unreadable", None, message) for task in assignment.tasks]
        return Result(job.notebook, job.fingerprint, marks)
    program, exercises = Program(cells, job.files), specifications(job.notebook)
    launch = unconfined_child if trusted else _launcher(program, assignment.exercises, private)
    marks = []
    with Session(program, assignment.exercises, launch) as session:
        for task in assignment.tasks:
            if task.written:
                marks.append(mark_written(task, assignment, cells))
                continue
            mark = _mark_exercise(task, exercises[task.name], program, session, job.secret)
            if mark.status != "correct" and (earlier := program.as_checked(task.name)):
                session.reset()
                with Session(earlier, [task.name], launch) as second:
                    other = _mark_exercise(task, exercises[task.name], earlier, second, job.secret)
                mark = max(mark, other, key=lambda each: each.score or 0)
            marks.append(mark)
    return Result(job.notebook, job.fingerprint, marks)


def _launcher(program: Program, names: list[str], private: Sequence[Path]) -> Launcher:
    # SciPy takes a second to import and slows every fork, so its users get a zygote of their own.
    # The first does without, since it may be the only one.
    uses_scipy = any("scipy" in statement.source for statement in program.needed_by(names))
    return confined_launcher(private, _SCIPY if uses_scipy and next(_scipy_users) else ())


def _mark_exercise(
    task: Task, exercise: Exercise, program: Program, session: Session, secret: int
) -> Mark:
    code = "\n\n".join(statement.source for statement in program.needed_by([task.name]))
    if finding := without_running(program, task.name):
        code = (program.unusable_definition(task.name) or [code])[0]
        return Mark(task.name, finding.status, 0.0, finding.message, code[:MAX_CODE_SHOWN])
    mark = Mark(task.name, "correct", task.points, "Correct.", code[:MAX_CODE_SHOWN])
    hidden = session.judge(hidden_recording(exercise, secret))
    if hidden.passed:
        return mark
    # Only the verdict of the hidden cases is used. What the student is shown comes from a child
    # that has never seen them, so that no output or error message can carry them out.
    shown = hidden
    if not (hidden.open or hidden.stopped):
        session.reset()
        shown = session.judge(visible_recording(exercise))
        # An answer that raised may have used up the child's memory or files.
        if any(outcome.kind is Kind.RAISED for outcome in shown.outcomes):
            session.reset()
    score = round(task.points * share_earned(hidden), 2)
    if shown.passed:
        return replace(
            mark, status=_status("wrong", score), score=score, message=_hidden_only(hidden)
        )
    if hidden.stopped:
        return replace(mark, status="stopped", score=0.0, message=session.last_stop)
    finding = after_running(program, session, shown)
    return replace(
        mark,
        status=_status(finding.status, score),
        score=score,
        message=finding.message,
        mistake=shown.mistake.name if shown.mistake else "",
        evidence="" if shown is hidden else failure_html(shown),
    )


def _status(status: str, score: float) -> str:
    return "partial" if status == "wrong" and score > 0 else status


def _hidden_only(verdict: Verdict) -> str:
    labels = dict.fromkeys(case.label for case, _ in verdict.failures)
    return f"It passes the visible cases, but not other inputs of these kinds: {'; '.join(labels)}."
