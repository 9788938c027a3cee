"""Make nbgrader's rows, and Formgrader's notebook, say what the course has worked out."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta
from typing import Any

import sqlalchemy as sql

from autograder.course.autograded import write_autograded
from autograder.course.books import Books
from autograder.course.database import CELLS, COMMENTS, GRADES, NOTEBOOKS, SUBMISSIONS
from autograder.course.items import Item
from autograder.course.markings import Entry, Shown, save_shown
from autograder.course.submitted import stamp
from autograder.course.work import Work
from autograder.entities import digest
from autograder.grading.results import Result


class Mirror:
    """It overwrites only what it has read, so a mark entered at this moment is not lost."""

    def __init__(self, books: Books, notebooks: Collection[str]) -> None:
        self._books, self._db = books, books.gradebook.db
        self._grades: dict[str, dict[str, Any]] = defaultdict(dict)
        query = sql.select(GRADES, CELLS.c.name).join(CELLS, CELLS.c.id == GRADES.c.cell_id)
        for row in self._db.execute(query.where(GRADES.c.notebook_id.in_(notebooks))):
            self._grades[row.notebook_id][row.name] = row

    def show(
        self, row: Any, shown: Shown, work: Work, result: Result, extension: timedelta | None
    ) -> None:
        entries: dict[str, Entry] = {}
        for item in work.items:
            if grade := self._grades[row.id].get(item.task.grade_id):
                self._show_item(grade, shown.entries.get(item.task.name, Entry()), item)
                if item.entry != Entry():
                    entries[item.task.name] = item.entry
        if work.lateness.penalty != (row.late_submission_penalty or 0.0):
            penalty = {"late_submission_penalty": work.lateness.penalty}
            self._db.execute(NOTEBOOKS.update().filter_by(id=row.id), penalty)
        seconds = extension.total_seconds() if extension else None
        if (work.timestamp, seconds) != (row.timestamp, shown.extension_seconds):
            times = {"timestamp": work.timestamp, "extension": extension or None}
            self._db.execute(SUBMISSIONS.update().filter_by(id=row.submission), times)
        path = self._books.course.autograded(row.student, row.notebook)
        if work.timestamp or row.timestamp:
            # Formgrader calls work ungraded unless this agrees with the one in `submitted/`.
            stamp(path.parent, work.timestamp)
        remarks = _remarks_on(work)
        now = replace(shown, entries=entries, extension_seconds=seconds)
        now.remarks = digest(sorted(remarks.items())) if remarks else ""
        if now.remarks != shown.remarks:
            write_autograded(path, work.assignment, result, remarks)
        if now != shown:
            save_shown(self._db, row.id, now)

    def commit(self) -> None:
        self._db.commit()

    def _show_item(self, grade: Any, before: Entry, item: Item) -> None:
        entry = item.entry
        if (grade.auto_score, grade.needs_manual_grade) != (item.automatic, item.is_open):
            self._db.execute(
                GRADES.update().filter_by(id=grade.id),
                {"auto_score": item.automatic, "needs_manual_grade": item.is_open},
            )
        if (before.score, before.extra) != (entry.score, entry.extra):
            unedited = GRADES.update().where(
                GRADES.c.id == grade.id,
                GRADES.c.manual_score.is_not_distinct_from(before.score),
                GRADES.c.extra_credit.is_not_distinct_from(before.extra),
            )
            self._db.execute(unedited.values(manual_score=entry.score, extra_credit=entry.extra))
        if before.comment != entry.comment:
            cells = sql.select(CELLS.c.id).filter_by(name=item.task.name)
            unedited = COMMENTS.update().where(
                COMMENTS.c.notebook_id == grade.notebook_id,
                COMMENTS.c.cell_id.in_(cells),
                sql.func.coalesce(COMMENTS.c.manual_comment, "") == before.comment,
            )
            self._db.execute(unedited.values(manual_comment=entry.comment or None))


def _remarks_on(work: Work) -> dict[str, str]:
    """What a marker should know, by task; under the empty name, of the whole notebook."""
    remarks = {item.task.name: item.mark.message for item in work.items if item.is_exceptional}
    if work.lateness.penalty:
        remarks[""] = f"{work.lateness.explanation} The marks below are before that."
    return remarks
