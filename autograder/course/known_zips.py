"""Recognise a zip that the course has read before, so that it need not be unpacked again."""

from collections.abc import Sequence
from datetime import tzinfo
from pathlib import Path

from autograder.assignments import exercises_by_notebook
from autograder.course.books import Books
from autograder.entities import digest
from autograder.intake.collection import is_zip
from autograder.term.ledger import Download
from rlutils.cluster import source_digest

_DOCUMENT = "zips"


class KnownZips:
    def __init__(self, books: Books, source: Path, timezone: tzinfo | None) -> None:
        self._books = books
        self._ids = books.documents.read(_DOCUMENT, dict[str, list[str]])
        self._key = _reading_of(source, timezone)

    def downloads(self) -> list[Download]:
        """What reading it would give. Nothing if any of that was withdrawn or has been lost."""
        ledger = {each.id: each for each in self._books.ledger.downloads if each.uploads}
        ids = self._ids.get(self._key, [])
        found = [ledger[key] for key in ids if key in ledger]
        versions = (version for each in found for u in each.uploads for version in u.versions)
        files = (self._books.files.path(key) for each in versions for key in each.files.values())
        return found if len(found) == len(ids) and all(map(Path.is_file, files)) else []

    def remember(self, downloads: Sequence[Download]) -> None:
        """The ledger holds a download as it was last read, so its other readings lapse."""
        ids = [each.id for each in downloads]
        kept = {key: theirs for key, theirs in self._ids.items() if set(theirs).isdisjoint(ids)}
        self._books.documents.write(_DOCUMENT, kept | ({self._key: ids} if self._key else {}))


def _reading_of(source: Path, timezone: tzinfo | None) -> str:
    """A digest of all that decides what is found in a zip. Nothing for any other source."""
    if not is_zip(source):
        return ""
    # As git does, trust the file system to say that a file is untouched: hashing it takes long.
    status = source.stat()
    file = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    release = source_digest("autograder"), source_digest("rlutils"), exercises_by_notebook()
    return digest(file, source.resolve().name, str(timezone), release)
