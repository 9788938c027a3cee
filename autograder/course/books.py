"""An open course: its ledger, with all that was entered through nbgrader, and what follows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from nbgrader.api import Gradebook

from autograder.assignments import Assignment, Task, exercises_by_notebook, load_assignment
from autograder.course import database, migration
from autograder.course.directory import FORMAT, Course
from autograder.course.enrolment import Enrolment, notice_extensions
from autograder.course.handed_in import Files
from autograder.course.markings import Markings
from autograder.course.storage import Documents
from autograder.course.submitted import SubmittedTree
from autograder.rubrics import RubricItem, rubric_for
from autograder.term.ledger import Choice, Ruling
from autograder.term.term import Member, Term
from rlutils.errors import CourseError


class Books:
    def __init__(self, course: Course, gradebook: Gradebook, reread: bool = False) -> None:
        self.course, self.gradebook = course, gradebook
        self.documents, self.files = Documents(gradebook), Files(course.handed_in)
        self.ledger = self.documents.read_ledger()
        self.markings = Markings(gradebook)
        self.enrolment = Enrolment(gradebook, self.documents)
        self.submitted = SubmittedTree(course, self.documents, self.files)
        self._registered: list[Assignment] = []

        self.submitted.notice_changes(self.ledger, lambda: self.term, reread)
        self.markings.gather()
        self.enrolment.notice_changes(self.ledger.decisions)
        notice_extensions(gradebook, self.ledger.decisions)
        self.save()

    @cached_property
    def term(self) -> Term:
        return Term(self.ledger, exercises_by_notebook(), self.submitted.ids)

    def assignment(self, notebook: str) -> Assignment:
        """With no points for a task that was dropped."""
        rulings = self.ledger.decisions.rulings.get(notebook, {})
        dropped = [task for task, ruling in rulings.items() if ruling is Ruling.DROPPED]
        return load_assignment(notebook).without_points_for(dropped)

    def rubric(self, notebook: str, task: Task) -> list[RubricItem]:
        edits = self.ledger.decisions.rubric_edits.get(notebook, {}).get(task.name, ())
        return rubric_for(notebook, task.name, task.points, edits) if task.written else []

    def choose(self, member: Member, notebook: str, number: str) -> None:
        """`number` is that of a version, or `none`, or `auto` to leave it to the rules again."""
        works = {str(n): each[0].work for n, each in enumerate(member.versions(notebook), 1)}
        if number not in [*works, "none", "auto"]:
            raise CourseError(f"Choose from: {', '.join([*works, 'none', 'auto'])}.")
        decisions = self.ledger.decisions
        decisions.choices = [
            each
            for each in decisions.choices
            if each.notebook != notebook or self.term.known_as(each.student) is not member
        ]
        if number != "auto":
            work, seen = works.get(number, ""), len(self.ledger.downloads)
            decisions.choices.append(Choice(member.student.id, notebook, work, seen))

    def save(self) -> None:
        """Commit the ledger. What follows from it is worked out anew."""
        self.documents.write_ledger(self.ledger)
        self.gradebook.db.commit()
        assignments = [self.assignment(name) for name in exercises_by_notebook()]
        if assignments != self._registered:
            database.register_assignments(self.course, self.gradebook, assignments)
            self._registered = assignments
        vars(self).pop("term", None)


@contextmanager
def open_books(root: Path, *, create: bool = False, recover: bool = False) -> Iterator[Books]:
    with Course(root).opened(create=create, recover=recover) as course:
        if course.format < FORMAT:
            migration.fetch_stray_gradebook(course)
        with database.open_gradebook(course) as gradebook:
            if migration.is_needed(course, gradebook):
                migration.from_format_1(course, gradebook)
            course.format = FORMAT
            yield Books(course, gradebook, reread=recover)
