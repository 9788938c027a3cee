"""Open nbgrader's gradebook, and keep its assignments in step with the course's notebooks."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api, dbutil

from autograder.assignments import Assignment
from autograder.course.directory import Course
from rlutils.errors import CourseError

_OURS = sql.MetaData()
RESULTS = sql.Table(
    "rlcourse_result",
    _OURS,
    sql.Column("id", sql.String(32), primary_key=True),
    sql.Column("fingerprint", sql.String(64)),
    sql.Column("result", sql.Text),
)
"""What the engine found, by submitted notebook. It is committed together with the marks."""
SHOWN = sql.Table(
    "rlcourse_shown",
    _OURS,
    sql.Column("id", sql.String(32), primary_key=True),
    sql.Column("body", sql.Text),
)
"""By submitted notebook: which hand-in it is, and what nbgrader's rows were last made to say."""
MARKINGS = sql.Table(
    "rlcourse_marking",
    _OURS,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("body", sql.Text),
)
DOCUMENTS = sql.Table(
    "rlcourse_document",
    _OURS,
    sql.Column("name", sql.String(64), primary_key=True),
    sql.Column("body", sql.Text),
)
"""The ledger, and what else the course remembers."""

GRADES, COMMENTS, CELLS = api.Grade.__table__, api.Comment.__table__, api.BaseCell.__table__
SUBMISSIONS, NOTEBOOKS = api.SubmittedAssignment.__table__, api.SubmittedNotebook.__table__
STUDENTS = api.Student.__table__

# nbgrader sums marks along these columns, and without indexes takes quadratic time over it.
_INDEXED = {
    "grade": "notebook_id",
    "comment": "notebook_id",
    "submitted_notebook": "assignment_id",
    "submitted_assignment": "student_id",
}


@contextmanager
def open_gradebook(course: Course) -> Iterator[api.Gradebook]:
    try:
        _stamp_if_new(course.nbgrader.db_url)
        course_id = course.nbgrader.course_id or "default_course"
        with api.Gradebook(course.nbgrader.db_url, course_id) as gradebook:
            connection = gradebook.db.connection()
            _OURS.create_all(connection)
            for table, column in _INDEXED.items():
                index = f"CREATE INDEX IF NOT EXISTS rlcourse_{table} ON {table} ({column})"
                connection.execute(sql.text(index))
            gradebook.db.commit()
            yield gradebook
    except sql.exc.DatabaseError as error:
        raise CourseError(f"The gradebook in {course.root} cannot be used: {error.orig}") from None


def graded_notebooks(*columns: Any) -> sql.Select[Any]:
    """Select `id`, `student` and `notebook` of each notebook that has a result, and `columns`."""
    where = SUBMISSIONS.c.student_id.label("student"), api.Assignment.name.label("notebook")
    return (
        sql.select(NOTEBOOKS.c.id, *where, *columns)
        .select_from(NOTEBOOKS)
        .join(RESULTS, RESULTS.c.id == NOTEBOOKS.c.id)
        .outerjoin(SHOWN, SHOWN.c.id == NOTEBOOKS.c.id)
        .join(SUBMISSIONS, NOTEBOOKS.c.assignment_id == SUBMISSIONS.c.id)
        .join(api.Assignment, api.Assignment.id == SUBMISSIONS.c.assignment_id)
    )


def register_assignments(
    course: Course, gradebook: api.Gradebook, assignments: Iterable[Assignment]
) -> None:
    """Give each notebook an assignment of the same name, with its cells and points."""
    db = gradebook.db
    known = dict(db.execute(sql.select(api.Assignment.name, api.Assignment.id)).all())
    for assignment in assignments:
        name = assignment.name
        if name not in known:
            known[name] = _insert(
                gradebook, api.Assignment, name=name, course_id=gradebook.course_id
            )
        notebook = db.scalar(
            sql.select(api.Notebook.id).filter_by(name=name, assignment_id=known[name])
        )
        notebook = notebook or _insert(
            gradebook, api.Notebook, name=name, assignment_id=known[name]
        )
        _register_cells(course, gradebook, notebook, assignment)
    db.commit()


def _insert(gradebook: api.Gradebook, model: type[api.Base], **values: object) -> str:
    """Add a row and return its id. Unlike `Gradebook`'s own methods, do not commit."""
    key = api.new_uuid()
    gradebook.db.execute(model.__table__.insert(), {"id": key, **values})
    return key


def cell_ids(gradebook: api.Gradebook, notebook_id: str) -> dict[tuple[str, str], str]:
    """The ids of a notebook's cells, by type and name."""
    rows = gradebook.db.execute(CELLS.select().where(CELLS.c.notebook_id == notebook_id))
    return {(row.type, row.name): row.id for row in rows}


def _register_cells(
    course: Course, gradebook: api.Gradebook, notebook_id: str, assignment: Assignment
) -> None:
    db, stale = gradebook.db, cell_ids(gradebook, notebook_id)
    graded = api.GradeCell.__table__
    for task in assignment.tasks:
        if not stale.pop(("SolutionCell", task.name), None):
            db.add(api.SolutionCell(name=task.name, notebook_id=notebook_id))
        if cell := stale.pop(("GradeCell", task.grade_id), None):
            repriced = graded.update().where(graded.c.id == cell, graded.c.max_score != task.points)
            db.execute(repriced.values(max_score=task.points))
        else:
            kind = "markdown" if task.written else "code"
            details = {"max_score": task.points, "cell_type": kind, "notebook_id": notebook_id}
            db.add(api.GradeCell(name=task.grade_id, **details))
    if stale:
        back_up(course, gradebook)
        for model in (api.Grade, api.Comment):
            db.execute(model.__table__.delete().where(model.cell_id.in_(stale.values())))
        for model in (api.GradeCell, api.SolutionCell, api.TaskCell, api.BaseCell):
            db.execute(model.__table__.delete().where(model.__table__.c.id.in_(stale.values())))


def back_up(course: Course, gradebook: api.Gradebook) -> None:
    """Keep a copy of the gradebook from before rows are removed or rearranged."""
    if gradebook.engine.name == "sqlite":
        gradebook.db.commit()
        course.superseded.mkdir(exist_ok=True)
        copy = course.superseded / f"gradebook-{datetime.now():%Y-%m-%d-%H%M%S-%f}.db"
        shutil.copy(gradebook.engine.url.database, copy)


def _stamp_if_new(url: str) -> None:
    """Record the schema's version. nbgrader would run the `alembic` program, if on the PATH."""
    engine = sql.create_engine(url, poolclass=sql.NullPool)
    if not sql.inspect(engine).has_table(api.Student.__tablename__):
        # Slow to import, and only a new course needs it.
        from alembic.migration import MigrationContext
        from alembic.script import ScriptDirectory

        with engine.begin() as connection:
            MigrationContext.configure(connection).stamp(
                ScriptDirectory(dbutil.ALEMBIC_DIR), "head"
            )
