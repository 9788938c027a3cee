"""Keep the ledger, and what else a course remembers, as documents of JSON in the gradebook."""

from typing import Any, TypeVar

import msgspec
import sqlalchemy as sql
from nbgrader.api import Gradebook

from autograder.course.database import DOCUMENTS
from autograder.term.ledger import Decisions, Download, Ledger, Roster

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
