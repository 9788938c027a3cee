"""Gradescope's `results.json`. It must hold a number, so it says when that is no mark yet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.assignments import Task, load_assignment
from autograder.grading.results import Mark
from autograder.intake.gradescope import UNSETTLED
from rlutils.submissions.statuses import Status

Json = dict[str, Any]

_NOT_A_MARK = "THIS SCORE IS NOT YOUR MARK YET."
_ADVICE = "Mend what you can and submit again, or ask your instructor for a regrade."
_WRITTEN = {
    Status.PENDING: "Your answer was found. A person will mark it.",
    Status.UNANSWERED: "Not answered.",
}


@dataclass
class Outcome:
    """What became of one notebook."""

    notebook: str
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """By task. Empty if it was not handed in."""
    doubts: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def unfinished(cause: str = "It broke down, or ran out of time or memory.") -> Json:
    reason = f"The autograder did not finish. {cause}"
    return _document([], [reason], ["Submit again. If this comes back, tell your instructor."])


def finished(outcomes: Sequence[Outcome], remarks: Sequence[str]) -> Json:
    tests = [test for each in outcomes for test in _tests(each)]
    doubts = [f"{each.notebook}: {doubt}" for each in outcomes for doubt in each.doubts]
    if waiting := [test for test in tests if "max_score" in test and "score" not in test]:
        points = sum(test["max_score"] for test in waiting)
        doubts.append(f"It leaves out {points:g} points on which the autograder cannot decide.")
    notes = [f"{each.notebook}: {note}" for each in outcomes for note in each.notes]
    advice = [_ADVICE] if doubts else []
    return _document(tests, doubts, [*advice, *remarks, *notes])


def _document(tests: list[Json], doubts: list[str], notes: list[str]) -> Json:
    return {
        "score": round(sum(test.get("score", 0) for test in tests), 2),
        "output": "\n".join([_NOT_A_MARK, *doubts, *notes] if doubts else notes),
        # Messages quote what students wrote, so none of them may be read as HTML.
        **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
        "stdout_visibility": "hidden",
        "extra_data": {UNSETTLED: doubts},
        "tests": tests,
    }


def _tests(outcome: Outcome) -> Iterator[Json]:
    chapter = outcome.notebook.partition("_")[0].lstrip("0") or "0"
    for number, task in enumerate(load_assignment(outcome.notebook).tasks, 1):
        absent = Mark(task.name, Status.MISSING, None if outcome.doubts else 0.0, "Not handed in.")
        mark = outcome.marks.get(task.name, absent)
        test = _written(task, mark) if task.written else _exercise(task, mark)
        yield {"number": f"{chapter}.{number}", **test}


def _exercise(task: Task, mark: Mark) -> Json:
    test = {
        "name": task.name,
        "max_score": task.points,
        "status": "passed" if mark.status == Status.CORRECT else "failed",
        "output": f"Mistake: {mark.mistake}\n{mark.message}" if mark.mistake else mark.message,
    }
    if mark.score is None:
        return test | {"name": f"{task.name}: no mark yet"}
    return test | {"score": mark.score}


def _written(task: Task, mark: Mark) -> Json:
    """Its points are given in Gradescope's manual grading."""
    return {
        "name": f"{task.name}: written, for {task.points:g} more points",
        "status": "passed" if mark.status == Status.PENDING else "failed",
        "output": _WRITTEN.get(mark.status, mark.message),
    }
