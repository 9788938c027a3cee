"""A student's feedback pages, and where they are kept."""

import secrets
from collections.abc import Collection, Sequence
from pathlib import Path

from autograder.course.directory import Course
from autograder.course.standings import Standing
from autograder.course.submitted import EXCHANGE_SECRET
from autograder.course.work import Work
from autograder.entities import Student
from autograder.intake.timestamps import TIMESTAMP
from autograder.reports.pages import render
from autograder.reports.seals import Seals
from autograder.reports.summaries import losses
from rlutils.files import update

_PAGE = "feedback.html"


def feedback_page(student: Student | None, works: Sequence[Work]) -> bytes:
    """Without a student, it is a page that a whole group may read."""
    return render(_PAGE, student=student, works=works, anchor=anchor, losses=losses)


def anchor(notebook: str, task: str = "") -> str:
    return f"n{notebook}-{task}" if task else f"n{notebook}"


def page_path(course: Course, student: Student) -> Path:
    return course.feedback / student.id / _PAGE


def write_feedback(course: Course, standing: Standing, seals: Seals) -> None:
    """The term's page; and one for each notebook, where nbgrader's exchange will look for it."""
    student = standing.student

    def write(path: Path, works: Sequence[Work]) -> None:
        seals.update(path, (student, works), lambda: feedback_page(student, works))

    write(page_path(course, student), standing.works)
    for work in (work for work in standing.works if work.hand_in):
        name = work.assignment.name
        path = course.feedback / student.id / name / f"{name}.html"
        if path.is_file() or (course.submitted / student.id / name / EXCHANGE_SECRET).is_file():
            give_exchange_its_files(course, student.id, name)
            write(path, [work])


def give_exchange_its_files(course: Course, student: str, notebook: str) -> None:
    """`nbgrader release_feedback` stops without them, even for work that came from an LMS."""
    for name, default in ((TIMESTAMP, ""), (EXCHANGE_SECRET, secrets.token_hex(64))):
        source, target = (
            tree / student / notebook / name for tree in (course.submitted, course.feedback)
        )
        if source.is_file() or not target.is_file():
            update(target, source.read_bytes() if source.is_file() else default.encode())


def remove_other_pages(course: Course, students: Collection[str]) -> None:
    """An id that was joined to another must not keep a page that could be sent out."""
    for page in course.feedback.glob(f"*/{_PAGE}"):
        if page.parent.name not in students:
            page.unlink()
            if not any(page.parent.iterdir()):
                page.parent.rmdir()
