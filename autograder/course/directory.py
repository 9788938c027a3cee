"""An nbgrader course directory: where things are, its secret, and the lock on it."""

import re
import secrets
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from autograder.paths import PACKAGE, SOLUTIONS, notebook_names
from rlutils.errors import CourseError
from rlutils.files import update, write_atomically
from rlutils.paths import NOTEBOOKS

FORMAT = 2
CONFIG = "nbgrader_config.py"


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.state = self.root / ".rlcourse"
        self.handed_in = self.state / "files"
        self.scores = self.root / "scores.csv"
        self.report = self.root / "report.html"
        self.changes = self.root / "changes.csv"
        self.superseded = self.root / "superseded"

    @cached_property
    def config(self) -> Config:
        try:
            return PyFileConfigLoader(CONFIG, str(self.root)).load_config()
        except Exception as error:
            raise CourseError(f"{self.root / CONFIG} has an error: {error}") from None

    @cached_property
    def nbgrader(self) -> CourseDirectory:
        return CourseDirectory(config=self.config, root=str(self.root))

    @cached_property
    def submitted(self) -> Path:
        return self.root / self.nbgrader.submitted_directory

    @cached_property
    def feedback(self) -> Path:
        return self.root / self.nbgrader.feedback_directory

    def autograded(self, student: str, notebook: str) -> Path:
        steps = self.nbgrader.autograded_directory, student, notebook, f"{notebook}.ipynb"
        return self.root.joinpath(*steps)

    @property
    def format(self) -> int:
        path = self.state / "format"
        return int(path.read_text()) if path.is_file() else FORMAT

    @format.setter
    def format(self, version: int) -> None:
        update(self.state / "format", f"{version}\n".encode())

    @cached_property
    def secret(self) -> int:
        return int((self.state / "secret").read_text(), 16)

    @property
    def has_lost_its_state(self) -> bool:
        gradebook = self.root / "gradebook.db"
        if (self.state / "secret").is_file() or not gradebook.is_file():
            return False
        with closing(sqlite3.connect(gradebook)) as db, suppress(sqlite3.DatabaseError):
            return bool(db.execute("SELECT count(*) FROM rlcourse_result").fetchone()[0])
        return False

    @contextmanager
    def opened(self, *, create: bool = False, recover: bool = False) -> Iterator["Course"]:
        """Hold the course's lock, waiting for another run to end if need be."""
        if self.root == PACKAGE.parent:
            raise CourseError(
                "That folder holds the course's own code. Name a new one for --course."
            )
        if self.has_lost_its_state:
            if not recover:
                raise CourseError(
                    f"{self.root} has marks, but its hidden folder .rlcourse is lost, as happens "
                    "when a course is copied without hidden files. Put it back from a backup. "
                    f"Failing that, `rlcourse grade --course {self.root} --force` grades what is "
                    "in submitted/ on new hidden cases, and keeps your marks and comments."
                )
        elif not (create or (self.state / "secret").is_file()):
            raise CourseError(f"{self.root} is no course yet: `rlcourse grade` creates one.")
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.state / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            print(f"Waiting for another run in {self.root} to finish.", file=sys.stderr)
            lock.acquire()
        try:
            if self.format > FORMAT:
                raise CourseError(f"A newer version of rlcourse has written {self.root}. Upgrade.")
            self._furnish()
            yield self
        finally:
            lock.release()

    def _furnish(self) -> None:
        """Add what is missing."""
        self.format = self.format  # A new course has no such file yet.
        self._configure()
        if not (self.state / "secret").is_file():
            write_atomically(self.state / "secret", secrets.token_hex(16).encode())
        _copy_notebooks(SOLUTIONS, self.root / self.nbgrader.source_directory)
        _copy_notebooks(NOTEBOOKS, self.root / self.nbgrader.release_directory)

    def _configure(self) -> None:
        """An existing nbgrader course keeps its settings, and ours follow them."""
        path = self.root / CONFIG
        settings = path.read_bytes() if path.is_file() else b""
        if b"autograder.course.settings" not in settings:
            ours = (PACKAGE / CONFIG).read_bytes()
            if b"LatePenalty.percent_per_day" in settings:
                # Our default would override theirs.
                ours = re.sub(rb"(?m)\n^# The percentage.*\n.*\n", b"", ours)
            write_atomically(path, settings + b"\n" + ours if settings else ours)


def _copy_notebooks(origin: Path, assignments: Path) -> None:
    for name in notebook_names():
        source, target = origin / f"{name}.ipynb", assignments / name / f"{name}.ipynb"
        if source.is_file() and not _is_foreign(target):
            update(target, source.read_bytes())


def _is_foreign(notebook: Path) -> bool:
    return notebook.is_file() and b'"rlcourse"' not in notebook.read_bytes()
