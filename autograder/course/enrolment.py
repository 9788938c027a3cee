"""nbgrader's own students and extensions: take in what was edited there, and write the class."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sql
from nbgrader import api

from autograder.course import database
from autograder.course.database import SHOWN, STUDENTS, SUBMISSIONS
from autograder.course.markings import Shown, save_shown
from autograder.course.storage import Documents, decode
from autograder.entities import Student, System
from autograder.term.ledger import Decisions, Extension

# Formgrader puts names into its pages as they are.
_HARMLESS = str.maketrans("<>", "‹›")


class Details(NamedTuple):
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""

    @classmethod
    def of(cls, student: Student) -> "Details":
        texts = *student.first_and_last_name, student.email, student.lms_user_id
        return cls(*(text.translate(_HARMLESS) for text in texts))

    @property
    def name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip()


class Enrolment:
    def __init__(self, gradebook: api.Gradebook, documents: Documents) -> None:
        self._db, self._documents = gradebook.db, documents

    def rows(self) -> dict[str, Details]:
        columns = (STUDENTS.c[name] for name in Details._fields)
        rows = self._db.execute(sql.select(STUDENTS.c.id, *columns))
        return {key: Details(*(text or "" for text in texts)) for key, *texts in rows}

    def notice_changes(self, decisions: Decisions) -> None:
        written, rows = self._documents.read("students", dict[str, Details]), self.rows()
        for key in written.keys() - rows.keys():
            decisions.enrolled.pop(key, None)
        for key, row in rows.items():
            if key not in written:
                entered = Student(key, row.name, row.lms_user_id, row.email, system=System.NBGRADER)
                decisions.enrolled[key] = entered
            elif row != written[key]:
                known = decisions.enrolled.get(key, Student(key))
                name = row.name if row.name != written[key].name else known.name
                email = row.email if row.email != written[key].email else known.email
                decisions.enrolled[key] = replace(known, name=name, email=email)
        self.remember(rows)

    def remember(self, rows: Mapping[str, Details]) -> None:
        self._documents.write("students", dict(sorted(rows.items())))

    def write(self, students: Mapping[str, Student]) -> None:
        """Whoever else is in the gradebook, and has no submission left, is removed."""
        rows = self._documents.read("students", dict[str, Details])
        present, newcomers = self.rows(), []
        for key, student in students.items():
            details = Details.of(student)
            values = {name: text or None for name, text in details._asdict().items()}
            if key not in present:
                newcomers.append({"id": key, **values})
            elif details != rows.get(key):
                self._db.execute(STUDENTS.update().filter_by(id=key), values)
            rows[key] = details
        if newcomers:
            self._db.execute(STUDENTS.insert(), newcomers)
        in_use = set(self._db.scalars(sql.select(SUBMISSIONS.c.student_id).distinct()))
        for key in rows.keys() - students.keys() - in_use:
            self._db.execute(STUDENTS.delete().filter_by(id=key))
            del rows[key]
        self.remember(rows)


def notice_extensions(gradebook: api.Gradebook, decisions: Decisions) -> None:
    """nbgrader keeps an extension as a length. The course keeps the date that it came to."""
    columns = SHOWN.c.body, SUBMISSIONS.c.extension, api.Assignment.duedate
    for row in gradebook.db.execute(database.graded_notebooks(*columns)).all():
        seconds = row.extension.total_seconds() if row.extension else None
        shown = decode(row.body, Shown) if row.body and row.duedate else None
        if shown and seconds != shown.extension_seconds:
            until = row.duedate + row.extension if seconds else None
            decisions.extensions.append(Extension(row.student, row.notebook, until))
            save_shown(gradebook.db, row.id, replace(shown, extension_seconds=seconds))
