"""Where a course keeps its facts: documents in the gradebook, and handed-in files by content."""

import hashlib
import shutil
import threading
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sql
from nbgrader.api import Gradebook

from autograder.course.database import DOCUMENTS
from autograder.course.directory import Course
from autograder.term.ledger import Decisions, Download, Ledger, Roster
from rlutils.errors import CourseError
from rlutils.files import write_atomically

T = TypeVar("T")


def encode(record: object) -> str:
    return msgspec.json.encode(record).decode()


def decode(text: str, kind: type[T]) -> T:
    return msgspec.json.decode(text, type=kind)


class Documents:
    """Changes become part of the gradebook's transaction."""

    def __init__(self, gradebook: Gradebook) -> None:
        self._db = gradebook.db
        self._stored = dict(self._db.execute(sql.select(DOCUMENTS.c.name, DOCUMENTS.c.body)).all())

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def read(self, name: str, kind: type[T]) -> T:
        return decode(self._stored[name], kind) if name in self._stored else kind()

    def write(self, name: str, record: Any) -> None:
        if (body := encode(record)) != self._stored.get(name):
            self._db.execute(DOCUMENTS.delete().where(DOCUMENTS.c.name == name))
            self._db.execute(DOCUMENTS.insert(), {"name": name, "body": body})
            self._stored[name] = body

    def read_ledger(self) -> Ledger:
        names = sorted(name for name in self._stored if name.startswith("download "))
        downloads = [self.read(name, Download) for name in names]
        return Ledger(
            downloads, self.read("rosters", list[Roster]), self.read("decisions", Decisions)
        )

    def write_ledger(self, ledger: Ledger) -> None:
        for number, download in enumerate(ledger.downloads):
            self.write(f"download {number:06}", download)
        self.write("rosters", ledger.rosters)
        self.write("decisions", ledger.decisions)


class Files:
    """Every file that was handed in, stored once and never changed."""

    def __init__(self, course: Course) -> None:
        self._folder = course.state / "files"
        self._writing: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def keep(self, name: str, content: bytes) -> str:
        suffix = ".ipynb" if name.endswith(".ipynb") else ""
        key = hashlib.sha256(content).hexdigest()[:32] + suffix
        path = self.path(key)
        # Two threads may bring the same content at once. Other folders need not wait for them.
        with self._writing[path.parent.name]:
            if not path.is_file():
                write_atomically(path, content)
        return key

    def path(self, key: str) -> Path:
        return self._folder.joinpath(key[:2], key)

    def read(self, key: str) -> bytes:
        return self._existing(key).read_bytes()

    def copy(self, key: str, target: Path) -> None:
        """Not a link, through which an edit of `target` would change what was handed in."""
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self._existing(key), target)

    def _existing(self, key: str) -> Path:
        if not (path := self.path(key)).is_file():
            raise CourseError(
                f"A handed-in file is lost from {self._folder}. "
                "Put that folder back from a backup, or grade the downloads again."
            )
        return path
