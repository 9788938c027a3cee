"""Where the class report's links lead. They are relative, so that a course can be moved."""

import os
from pathlib import Path
from urllib.parse import quote

from autograder.course.books import Books
from autograder.reports.feedback import anchor, page_path

VIEW = "view"
"""Asks `rlcourse lab` for a notebook as a page. A browser that reads from disk ignores it."""


class Links:
    def __init__(self, books: Books) -> None:
        self._course, self._members = books.course, books.term.members

    def name(self, student: str) -> str:
        return (student in self._members and self._members[student].student.name) or student

    def page(self, student: str, notebook: str = "", task: str = "") -> str:
        """Empty for an id that has been joined to another."""
        if student not in self._members:
            return ""
        page = self._relative(page_path(self._course, self._members[student].student))
        return f"{page}#{anchor(notebook, task)}" if notebook else page

    def file(self, student: str, notebook: str) -> str:
        """The version that counts, or nothing if there is none."""
        hand_in = self._members[student].counting(notebook) if student in self._members else None
        if not (hand_in and (name := f"{notebook}.ipynb") in hand_in.version.files):
            return ""
        return f"{self._relative(self._course.submitted / student / notebook / name)}?{VIEW}=1"

    def _relative(self, path: Path) -> str:
        return "./" + quote(Path(os.path.relpath(path, self._course.root)).as_posix())
