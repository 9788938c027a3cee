"""Store the engine's results in the gradebook, and remove those that no longer count."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api

from autograder.course import database
from autograder.course.autograded import write_autograded
from autograder.course.books import Books
from autograder.course.database import COMMENTS, GRADES, NOTEBOOKS, RESULTS, SHOWN, SUBMISSIONS
from autograder.course.markings import Shown, answer_key
from autograder.course.storage import decode, encode
from autograder.grading.results import Mark, Result
from autograder.term.counting import HandIn
from autograder.term.term import Member

_FIND = (
    sql.select(
        SUBMISSIONS.c.student_id,
        SUBMISSIONS.c.assignment_id,
        SUBMISSIONS.c.id,
        NOTEBOOKS.c.id,
        RESULTS.c.result,
        SHOWN.c.body,
    )
    .select_from(SUBMISSIONS)
    .outerjoin(NOTEBOOKS, NOTEBOOKS.c.assignment_id == SUBMISSIONS.c.id)
    .outerjoin(RESULTS, RESULTS.c.id == NOTEBOOKS.c.id)
    .outerjoin(SHOWN, SHOWN.c.id == NOTEBOOKS.c.id)
)
_SCORE = (
    GRADES.update()
    .where(GRADES.c.notebook_id == sql.bindparam("notebook"))
    .where(GRADES.c.cell_id == sql.bindparam("cell"))
    .values(auto_score=sql.bindparam("score"), needs_manual_grade=sql.bindparam("is_open"))
)


@dataclass(frozen=True)
class Graded:
    member: Member
    hand_in: HandIn
    fingerprint: str
    result: Result


class _Layout(NamedTuple):
    """The gradebook's ids for one of the course's notebooks."""

    assignment: str
    notebook: str
    cells: dict[tuple[str, str], str]
    """By type and name."""


class _Stored(NamedTuple):
    """What the gradebook holds so far of one person's notebook: two ids, and two texts of JSON."""

    submission: str | None = None
    notebook: str | None = None
    result: str | None = None
    shown: str | None = None


class _Rows:
    """A batch's changes. A statement costs more than a row, so each table gets one."""

    def __init__(self) -> None:
        # In the order of their foreign keys.
        tables = SUBMISSIONS, NOTEBOOKS, GRADES, COMMENTS, RESULTS, SHOWN
        self.new: dict[sql.Table, list[dict[str, Any]]] = {table: [] for table in tables}
        self.scores: list[dict[str, Any]] = []

    def add(self, table: sql.Table, **values: object) -> str:
        self.new[table].append(row := {"id": api.new_uuid(), **values})
        return str(row["id"])

    def write(self, db: Any) -> None:
        for table, rows in self.new.items():
            if rows and table in (RESULTS, SHOWN):
                earlier = table.delete().where(table.c.id == sql.bindparam("key"))
                db.execute(earlier, [{"key": row["id"]} for row in rows])
            if rows:
                db.execute(table.insert(), rows)
        if self.scores:
            db.execute(_SCORE, self.scores)


class Writer:
    def __init__(self, books: Books) -> None:
        self._books, self._db = books, books.gradebook.db
        self._layout, self._assignment = cache(self._read_layout), cache(books.assignment)

    def save(self, batch: Sequence[Graded]) -> None:
        """Write Formgrader's notebooks, then the marks: work is graded once both are there."""
        stored = self._find(batch)
        # What a marker has entered up to this moment is about the answers that are being replaced.
        if replaced := [each.notebook for each in stored if each.notebook and each.shown]:
            self._books.markings.gather(replaced)
            stored = self._find(batch)
        for each in batch:
            notebook = each.result.notebook
            path = self._books.course.autograded(each.member.student.id, notebook)
            write_autograded(path, self._assignment(notebook), each.result)
        rows = _Rows()
        for each, before in zip(batch, stored, strict=True):
            self._record(rows, each, before)
        rows.write(self._db)
        self._db.commit()

    def remove(self, row: Any) -> None:
        """Remove a row of `graded_notebooks`. Its manual marks stay with their answers."""
        submission = self._db.scalar(sql.select(NOTEBOOKS.c.assignment_id).filter_by(id=row.id))
        for table in (GRADES, COMMENTS):
            self._db.execute(table.delete().filter_by(notebook_id=row.id))
        for table in (RESULTS, SHOWN, NOTEBOOKS):
            self._db.execute(table.delete().filter_by(id=row.id))
        self._db.execute(SUBMISSIONS.delete().filter_by(id=submission))
        course = self._books.course
        for folder in (
            course.autograded(row.student, row.notebook).parent,
            course.feedback / row.student / row.notebook,
        ):
            shutil.rmtree(folder, ignore_errors=True)

    def _find(self, batch: Sequence[Graded]) -> list[_Stored]:
        keys = [(g.member.student.id, self._layout(g.result.notebook).assignment) for g in batch]
        query = _FIND.where(
            SUBMISSIONS.c.student_id.in_({student for student, _ in keys}),
            SUBMISSIONS.c.assignment_id.in_({assignment for _, assignment in keys}),
        )
        found = {
            (student, assignment): _Stored(*rest)
            for student, assignment, *rest in self._db.execute(query)
        }
        return [found.get(key, _Stored()) for key in keys]

    def _record(self, rows: _Rows, graded: Graded, stored: _Stored) -> None:
        result, hand_in = graded.result, graded.hand_in
        notebook = self._add_missing_rows(rows, graded, stored)
        cells = self._layout(result.notebook).cells
        tasks = self._assignment(result.notebook).tasks
        marks = {
            cells["GradeCell", task.grade_id]: mark
            for task, mark in zip(tasks, result.marks, strict=True)
        }
        shown = decode(stored.shown, Shown) if stored.shown else Shown(hand_in="", work="")
        if stored.result and shown.work == hand_in.work:
            self._carry_markings_over(graded, Result.loads(stored.result))
        elif stored.result:
            self._renumber_changed_answers(notebook, marks, Result.loads(stored.result))
        rows.scores += [
            {"notebook": notebook, "cell": cell, "score": mark.score, "is_open": mark.score is None}
            for cell, mark in marks.items()
        ]
        rows.add(RESULTS, id=notebook, fingerprint=graded.fingerprint, result=result.dumps())
        shown = replace(
            shown,
            hand_in=hand_in.id,
            work=hand_in.work,
            remarks="",
            is_provisional=any(mark.provisional for mark in result.marks),
        )
        rows.add(SHOWN, id=notebook, body=encode(shown))

    def _add_missing_rows(self, rows: _Rows, graded: Graded, stored: _Stored) -> str:
        """Those that nbgrader expects of a submitted notebook. Return that notebook's id."""
        layout = self._layout(graded.result.notebook)
        submission = stored.submission or rows.add(
            SUBMISSIONS, assignment_id=layout.assignment, student_id=graded.member.student.id
        )
        notebook = stored.notebook or rows.add(
            NOTEBOOKS, assignment_id=submission, notebook_id=layout.notebook
        )
        for table, kind in ((GRADES, "GradeCell"), (COMMENTS, "SolutionCell")):
            missing = {cell for (its_kind, _), cell in layout.cells.items() if its_kind == kind}
            if stored.notebook:
                present = sql.select(table.c.cell_id).where(table.c.notebook_id == notebook)
                missing -= set(self._db.scalars(present))
            for cell in missing:
                rows.add(table, cell_id=cell, notebook_id=notebook)
        return notebook

    def _carry_markings_over(self, graded: Graded, earlier: Result) -> None:
        markings = self._books.markings
        by_task = markings.on(graded.member, graded.result.notebook, self._books.term)
        markings.carry_over(chain(*by_task.values()), earlier, graded.result)

    def _renumber_changed_answers(
        self, notebook: str, marks_by_cell: dict[str, Mark], earlier: Result
    ) -> None:
        """Then a Formgrader tab that still shows the old answer cannot mark the new one."""
        read = {(mark.task, answer_key(mark)) for mark in earlier.marks}
        for cell, mark in marks_by_cell.items():
            if (mark.task, answer_key(mark)) not in read:
                row = GRADES.update().filter_by(notebook_id=notebook, cell_id=cell)
                self._db.execute(row.values(id=api.new_uuid()))

    def _read_layout(self, name: str) -> _Layout:
        query = sql.select(api.Assignment.id, api.Notebook.id).join(api.Assignment.notebooks)
        query = query.where(api.Assignment.name == name, api.Notebook.name == name)
        assignment, notebook = self._db.execute(query).one()
        return _Layout(assignment, notebook, database.cell_ids(self._books.gradebook, notebook))
