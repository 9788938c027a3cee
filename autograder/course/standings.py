"""Where each person stands: the engine's findings joined with all that the instructor decided."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.assignments import Assignment
from autograder.course import database
from autograder.course.books import Books
from autograder.course.database import NOTEBOOKS, RESULTS, SHOWN, SUBMISSIONS
from autograder.course.items import Item, settle
from autograder.course.lateness import Lateness, LateRule
from autograder.course.markings import Marking, Shown
from autograder.course.mirror import Mirror
from autograder.course.storage import decode
from autograder.course.work import Work
from autograder.entities import Student, Total
from autograder.grading.results import Mark, Result
from autograder.term.absence import Absences
from autograder.term.term import Member
from rlutils.submissions.statuses import Status

_STUDENTS_AT_A_TIME = 100


@dataclass(frozen=True)
class Standing:
    member: Member
    works: list[Work] = field(default_factory=list)

    @property
    def student(self) -> Student:
        return self.member.student

    @property
    def totals(self) -> list[Total]:
        return [
            Total(
                self.student,
                work.assignment.name,
                work.status,
                work.score,
                work.assignment.points,
                work.lateness.penalty,
                work.hand_in.account if work.hand_in and not work.hand_in.is_partners else None,
            )
            for work in self.works
        ]


class Standings:
    """Reading a person's standing also brings nbgrader's rows for them into line with it."""

    def __init__(self, books: Books) -> None:
        self._books, self._db, self.term = books, books.gradebook.db, books.term
        self.late_rule = LateRule(books.course, books.ledger.decisions.timezone)
        self.absences = Absences(self.term)
        self._assignment, self._rubric = cache(books.assignment), cache(books.rubric)
        members = self.term.members.values()
        handed_in = {
            name for member in members for name in member.decisions if member.counting(name)
        }
        self.assignments = [self._assignment(name) for name in sorted({*handed_in, *self.term.due})]
        dates = self._db.execute(sql.select(api.Assignment.name, api.Assignment.duedate))
        self.due_dates: dict[str, datetime | None] = dict(dates.all())

    def __len__(self) -> int:
        return len(self.term.members)

    def __iter__(self) -> Iterator[Standing]:
        return self.each()

    def each(
        self, only: str | None = None, members: Sequence[Member] | None = None
    ) -> Iterator[Standing]:
        """Read a few people at a time; by default, everyone."""
        members = list(self.term.members.values()) if members is None else members
        for start in range(0, len(members), _STUDENTS_AT_A_TIME):
            yield from self.of(members[start : start + _STUDENTS_AT_A_TIME], only)

    def mirror(self, notebook: str, members: Sequence[Member] | None = None) -> None:
        """Only bring nbgrader's rows into line."""
        deque(self.each(notebook, members), maxlen=0)

    def of(self, members: Sequence[Member], only: str | None = None) -> list[Standing]:
        """For all notebooks, or `only` one."""
        columns = RESULTS.c.result, SHOWN.c.body, NOTEBOOKS.c.late_submission_penalty
        submission = SUBMISSIONS.c.id.label("submission"), SUBMISSIONS.c.timestamp
        query = database.graded_notebooks(*columns, *submission)
        query = query.where(SUBMISSIONS.c.student_id.in_([each.student.id for each in members]))
        query = query.where(api.Assignment.name == only) if only else query
        rows = {(row.student, row.notebook): row for row in self._db.execute(query).all()}
        mirror = Mirror(self._books, [row.id for row in rows.values()])
        standings = [Standing(member) for member in members]
        for standing in standings:
            for assignment in (each for each in self.assignments if only in (None, each.name)):
                row = rows.get((standing.student.id, assignment.name))
                if work := self._work(standing.member, assignment, row, mirror):
                    standing.works.append(work)
        mirror.commit()
        return standings

    def _work(
        self, member: Member, assignment: Assignment, row: Any, mirror: Mirror
    ) -> Work | None:
        name = assignment.name
        if not (hand_in := member.counting(name)):
            return self._absent(member, assignment) if name in self.term.due else None
        shown = decode(row.body, Shown) if row and row.body else None
        if not (shown and shown.work == hand_in.work):
            items = _all(assignment, Status.PENDING, "Not graded yet.")
            return Work(assignment, items, hand_in, is_graded=False)
        decision, result = member.decisions[name], Result.loads(row.result)
        marks = {mark.task: mark for mark in result.marks}
        markings = self._books.markings.on(member, name, self.term)
        rulings = self._books.ledger.decisions.rulings.get(name, {})
        items = [
            settle(
                task,
                marks[task.name],
                markings.get(task.name, ()),
                rulings.get(task.name),
                self._rubric(name, task),
            )
            if task.name in marks
            else Item(task, Mark(task.name, Status.PENDING, None, "Not graded yet."))
            for task in assignment.tasks
        ]
        work = Work(assignment, items, hand_in, decision.time)
        class_due, extension = self.due_dates[name], member.extensions.get(name)
        due = max(filter(None, (class_due, extension)), default=None)
        student = member.student.id
        lateness = self.late_rule.judge(student, work.raw_score, decision, due, due != class_due)
        work = replace(
            work,
            due=due,
            lateness=lateness if work.score is not None else Lateness(),
            doubts=(
                *decision.doubts,
                *_failed_uploads(member, name),
                *filter(None, [lateness.doubt]),
            ),
            offers=(*decision.offers, *_homeless_marks(markings, marks)),
            notes=(*decision.notes, *filter(None, [lateness.note])),
        )
        mirror.show(row, shown, work, result, due - class_due if due and class_due else None)
        return work

    def _absent(self, member: Member, assignment: Assignment) -> Work:
        failures = [each for each in member.failures if assignment.name in each.lacking]
        if failures:
            problem = failures[-1].problems[-1]
            # The student reads this, and the folder may bear a partner's name.
            file = problem.origin.rpartition("/")[2]
            message = f"No notebook could be graded. {file}: {problem.cause}."
            return Work(assignment, _all(assignment, Status.UNREADABLE, message))
        if self.absences.may_have_handed_in(member, assignment.name):
            message = "No work has been matched to this record yet."
            return Work(assignment, _all(assignment, Status.PENDING, message), is_unmatched=True)
        return Work(assignment, _all(assignment, Status.MISSING, "Nothing was handed in."))


def _all(assignment: Assignment, status: Status, message: str) -> list[Item]:
    return [Item(task, Mark(task.name, status, None, message)) for task in assignment.tasks]


def _failed_uploads(member: Member, notebook: str) -> Iterator[str]:
    for failure in member.failures:
        if notebook in failure.lacking:
            origin, counts = failure.problems[0].origin, member.counting(notebook)
            yield f"{origin} is of no use, and may be a later version. For now {counts} counts."


def _homeless_marks(markings: dict[str, list[Marking]], marks: dict[str, Mark]) -> Iterator[str]:
    for task in sorted(markings.keys() - marks.keys()):
        if any(marking.gives_marks for marking in markings[task]):
            yield f"Your mark for `{task}` is kept, but the notebook has no such task now."
