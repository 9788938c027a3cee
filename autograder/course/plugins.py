"""What `nbgrader_config.py` plugs into nbgrader, so that its commands use the course's engine.

Stored courses of format 1 name these by this module's path, so they cannot move.
"""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin
from traitlets import Bool

from autograder.course import grading_run
from autograder.course.books import Books, open_books
from autograder.course.standings import Standings
from autograder.course.submitted import EXCHANGE_SECRET
from autograder.grading.workers import in_this_process
from autograder.intake.timestamps import TIMESTAMP
from autograder.sheets import write_csv
from autograder.term.term import Member
from rlutils.errors import CourseError
from rlutils.paths import NOTEBOOKS

_EXPORT_COLUMNS = """
    assignment duedate timestamp student_id last_name first_name email
    raw_score late_submission_penalty score max_score status
"""


def use_standard_name(notebooks: list[str], **_: Any) -> None:
    """nbgrader refuses a renamed notebook, so tell it the name that it expects."""
    folder = Path(notebooks[0]).parent
    notebooks[:] = [str(folder / f"{folder.name}.ipynb")]


class FolderExporter(NotebookExporter):
    """Does not open the file: `GradeAnswers` reads the student's whole folder, as intake does."""

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> Any:
        return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **options)


class ReleasedExporter(NotebookExporter):
    """`nbgrader generate_assignment` gives the student notebook that `rlcourse build` made."""

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        text = (NOTEBOOKS / Path(filename).name).read_text(encoding="utf-8")
        return text, resources | {"output_extension": ".ipynb"}


class GradeAnswers(Preprocessor):
    enabled = Bool(True)
    trusted = Bool(False, help="Run student code without confinement.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        student, notebook = (resources["nbgrader"][key] for key in ("student", "assignment"))
        # nbgrader has changed into the course's root.
        with open_books(Path.cwd()) as books:
            member = member_with_id(books, student)
            path = books.course.autograded(student, notebook)
            _remove_copied_files(path.parent)
            theirs = [
                each
                for each in grading_run.align(books)
                if each.member is member and each.hand_in.version.notebook == notebook
            ]
            if not theirs:
                raise CourseError(f"No version of {notebook} counts for {student}.")
            grading_run.grade(books, theirs, in_this_process(self.trusted, [books.course.root]))
            Standings(books).of([member], notebook)
            return nbformat.read(path, as_version=4), resources


class SafeCsvExport(ExportPlugin):
    """nbgrader's columns and a status, quoted properly, with late penalties up to date."""

    def export(self, gradebook: Gradebook) -> None:
        try:
            with open_books(Path(self.parent.coursedir.root)) as books:
                grading_run.require_current(books)
                rows = list(self._rows(Standings(books)))
        except CourseError as error:
            self.parent.fail(str(error))
        write_csv(Path(self.to or "grades.csv"), _EXPORT_COLUMNS.split(), rows, bom=False)

    def _rows(self, standings: Standings) -> Iterator[list[object]]:
        for standing in standings:
            student = standing.student
            first, last = student.first_and_last_name
            for work in standing.works:
                name, points = work.assignment.name, work.assignment.points
                raw = None if work.score is None else work.raw_score
                when = [standings.due_dates[name], work.timestamp]
                marks = [raw, work.lateness.penalty, work.score, points, work.status]
                if _chosen(name, self.assignment) and _chosen(student.id, self.student):
                    yield [name, *when, student.id, last, first, student.email, *marks]


def member_with_id(books: Books, student: str) -> Member:
    """nbgrader files its output under the id that it was given, so no other id will do."""
    member = books.term.find(student)
    if member.student.id != student:
        raise CourseError(f"{student} is the same person as {member.student.id}. Use that id.")
    return member


def _remove_copied_files(autograded: Path) -> None:
    """nbgrader copies all of a student's files here, and Formgrader would serve their web pages."""
    for path in autograded.glob("*"):
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name not in (TIMESTAMP, EXCHANGE_SECRET):
            path.unlink()


def _chosen(name: str, choices: list[Any]) -> bool:
    return not choices or name in map(str, choices)
