"""Make Formgrader's pages true for this course. nbgrader offers no plug-in for them."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from nbgrader.apps.api import NbGraderAPI
from nbgrader.server_extensions.formgrader import apihandlers, base, handlers

from autograder.course.books import open_books
from autograder.course.database import DOCUMENTS
from autograder.course.directory import Course
from autograder.course.lateness import LateRule
from autograder.course.standings import Standings
from autograder.course.storage import decode

Row = dict[str, Any]

_MATHJAX = re.compile(r'https://cdnjs\.cloudflare\.com/ajax/libs/mathjax/[^"]*">')
_OWN_MATHJAX = (
    "/static/nbclassic/components/MathJax/MathJax.js?config=TeX-AMS-MML_HTMLorMML-full,Safe"
)
_FONTS = "<script>MathJax = {'HTML-CSS': {availableFonts: [], webFont: 'STIX-Web'}};</script>"
_NO_EXCHANGE = "<style>td.release-feedback a { display: none; }</style>"


class CourseApi(NbGraderAPI):
    """Scores after the late penalty, and totals over the notebooks that are due."""

    def get_students(self) -> list[Row]:
        return self._as_totals(super().get_students())

    def get_student(self, *arguments: Any, **options: Any) -> Row | None:
        row = super().get_student(*arguments, **options)
        return row and self._as_totals([row])[0]

    def get_submission(self, assignment_id: str, *arguments: Any, **options: Any) -> Row | None:
        row = super().get_submission(assignment_id, *arguments, **options)
        return row and self._less_penalties([row], assignment_id)[0]

    def get_submissions(self, assignment_id: str) -> list[Row]:
        rows = super().get_submissions(assignment_id)
        return self._less_penalties(rows, assignment_id)

    def get_notebook_submissions(self, assignment_id: str, notebook_id: str) -> list[Row]:
        rows = super().get_notebook_submissions(assignment_id, notebook_id)
        return self._less_penalties(rows, assignment_id)

    def get_student_notebook_submissions(self, student_id: str, assignment_id: str) -> list[Row]:
        rows = super().get_student_notebook_submissions(student_id, assignment_id)
        return self._less_penalties(rows, assignment_id)

    def _less_penalties(self, rows: list[Row], notebook: str) -> list[Row]:
        graded = [row for row in rows if row.get("score")]
        student = graded[0]["student"] if len(graded) == 1 else None
        scores = self._scores([notebook], student) if graded else {}
        return [
            row | {"score": scores.get(row["student"], 0.0)} if row.get("score") else row
            for row in rows
        ]

    def _as_totals(self, rows: list[Row]) -> list[Row]:
        with self.gradebook as gradebook:
            stored = gradebook.db.scalar(sql.select(DOCUMENTS.c.body).filter_by(name="due"))
            due = decode(stored or "[]", list[str])
            possible = sum(gradebook.find_assignment(name).max_score for name in due)
        scores = self._scores(due, rows[0]["id"] if len(rows) == 1 else None)
        return [row | {"score": scores[row["id"]], "max_score": possible} for row in rows]

    def _scores(self, notebooks: list[str], student: str | None) -> dict[str, float]:
        """Worked out from nbgrader's rows, which a marker may have changed a moment ago."""
        rule = LateRule(Course(Path(self.coursedir.root)), "UTC")
        work = api.SubmittedAssignment
        query = (
            sql.select(work, work.score)
            .join(api.Assignment)
            .where(api.Assignment.name.in_(notebooks))
        )
        query = query.where(work.student_id == student) if student else query
        scores: dict[str, float] = defaultdict(float)
        with self.gradebook as gradebook:
            for each, score in gradebook.db.execute(query):
                late = each.assignment.duedate and each.total_seconds_late
                penalty = rule.penalty(each.student_id, score, late) if late else 0
                scores[each.student_id] += score - penalty
        return scores


@cache
def install() -> None:
    """Another course on the same server is left as nbgrader has it."""

    def choose_api(coursedir: Any, *arguments: Any, **options: Any) -> NbGraderAPI:
        return (CourseApi if _is_ours(coursedir) else NbGraderAPI)(coursedir, *arguments, **options)

    base.NbGraderAPI = choose_api
    _around(base.BaseHandler, "on_finish", _forgetting_rows)
    _around(handlers.SubmissionHandler, "write", _with_own_mathjax)
    for page in (handlers.ManageAssignmentsHandler, handlers.ManageSubmissionsHandler):
        _around(page, "write", _without_dead_buttons)
    _around(apihandlers.AssignmentHandler, "put", _keeping_extensions)


def _is_ours(coursedir: Any) -> bool:
    return Course(Path(coursedir.root)).state.is_dir()


def _around(handler: type, name: str, ours: Callable[..., Any]) -> None:
    """Have a method call `ours` with the handler, nbgrader's own method, and the arguments."""
    theirs = getattr(handler, name)

    @wraps(theirs)
    def method(self: Any, *arguments: Any) -> Any:
        if not (self.current_user and _is_ours(self.coursedir)):
            return theirs(self, *arguments)
        return ours(self, lambda *given: theirs(self, *given), *arguments)

    setattr(handler, name, method)


def _forgetting_rows(handler: Any, finish: Callable[[], None]) -> None:
    """Formgrader keeps one session, which would go on showing rows that a run has changed."""
    if gradebook := handler.settings["nbgrader_gradebook"]:
        gradebook.db.remove()
    finish()


def _with_own_mathjax(handler: Any, write: Callable[[str], None], html: str) -> None:
    html = _MATHJAX.sub(lambda _: f'{handler.base_url}{_OWN_MATHJAX}">', html, count=1)
    write(html.replace("<head>", f"<head>{_FONTS}", 1))


def _without_dead_buttons(handler: Any, write: Callable[[str], None], html: str) -> None:
    has_exchange = handler.api.exchange_is_functional
    write(html if has_exchange else html.replace("</head>", f"{_NO_EXCHANGE}</head>", 1))


def _keeping_extensions(handler: Any, put: Callable[[str], None], notebook: str) -> None:
    """nbgrader counts an extension from the due date, so it is counted again from the new one."""
    with open_books(Path(handler.coursedir.root)) as books:
        put(notebook)
        Standings(books).mirror(notebook)
